variable "name" {}
resource "terraform_data" "a" {
  triggers_replace = var.name
}

output "id" {
  value = terraform_data.a.id
}

output "name" {
  value = var.name
}
