resource "terraform_data" "a" {}
resource "terraform_data" "b" {
  input = terraform_data.a.id
}

resource "terraform_data" "c" {}
output "c" {
  value = terraform_data.c.id
}
