variable "v" {}
resource "terraform_data" "a" {}
output "o" {
  value = 1
}

locals {
  l = 1
}
