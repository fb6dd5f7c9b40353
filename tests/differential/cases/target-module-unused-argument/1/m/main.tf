variable "used" {}
variable "echoed" {}
resource "terraform_data" "a" {
  input = var.used
}

output "echoed" {
  value = var.echoed
}

output "id" {
  value = terraform_data.a.id
}
