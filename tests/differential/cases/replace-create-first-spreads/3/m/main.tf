variable "id" {}
resource "terraform_data" "b" {
  triggers_replace = var.id
}
