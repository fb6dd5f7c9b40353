variable "id" {}
resource "terraform_data" "b" {
  input = var.id
}

resource "terraform_data" "unrelated" {}
output "id" {
  value = terraform_data.b.id
}

output "constant" {
  value = 1
}
