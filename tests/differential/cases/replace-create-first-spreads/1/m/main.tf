variable "id" {}
resource "terraform_data" "b" {
  triggers_replace = var.id
  lifecycle {
    create_before_destroy = true
  }
}
