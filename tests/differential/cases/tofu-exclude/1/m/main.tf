variable "value" {}
resource "terraform_data" "inner" {
  input = var.value
}
