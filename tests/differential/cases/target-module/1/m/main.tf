variable "base" {}
resource "terraform_data" "a" {
  input = var.base
}

resource "terraform_data" "b" {}
output "id" {
  value = terraform_data.a.id
}
