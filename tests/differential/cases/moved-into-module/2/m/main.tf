resource "terraform_data" "a" {
  count = 2
}

resource "terraform_data" "b" {
  triggers_replace = 2
}
