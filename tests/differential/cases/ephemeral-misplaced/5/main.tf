resource "terraform_data" "a" {
  input = terraform.applying ? 1 : 2
}

resource "terraform_data" "b" {
  input = ephemeral.random_password.a.result
}

ephemeral "random_password" "a" {
  length = 8
}
