variable "value" {}
resource "terraform_data" "c" {
  input = var.value
}
