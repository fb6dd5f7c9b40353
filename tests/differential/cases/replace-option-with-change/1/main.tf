resource "terraform_data" "a" {
  input            = 1
  triggers_replace = 1
}

resource "terraform_data" "b" {
  input = 1
}
