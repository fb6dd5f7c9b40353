variable "v" {
  default = "base"
  type    = string
}

locals {
  a = 1
  b = 1
}

resource "terraform_data" "a" {
  input            = "base"
  triggers_replace = var.v
  lifecycle {
    ignore_changes = [input]
  }
}

output "o" {
  value = local.a
}
