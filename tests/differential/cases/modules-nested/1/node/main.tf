variable "label" {}
resource "terraform_data" "this" {
  input = "${path.module}:${var.label}"
}

output "id" {
  value = terraform_data.this.id
}
