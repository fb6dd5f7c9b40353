terraform {
  required_providers {
    null = { source = "hashicorp/null" }
  }
}

provider "null" {
  alias = "b"
}

variable "size" {
  type = number
}

resource "null_resource" "a" {
  count    = 2
  provider = null.b
}

module "m" {
  source = "./m"
  b      = 2
}

output "size" {
  value     = [var.size, module.m.sum]
  sensitive = true
}
