resource "terraform_data" "a" {
  input            = 2
  triggers_replace = 2
}

resource "terraform_data" "b" {
  input = 2
}
