resource "terraform_data" "b" {}
variable "v" {}
locals {
  l = 1
}

output "o" {
  value = 1
}

module "m" {}
