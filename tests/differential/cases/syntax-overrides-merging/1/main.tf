terraform {
  required_providers {
    null = { source = "hashicorp/null", version = "< 1" }
  }
}

provider "null" {
  alias = "b"
}

variable "size" {
  default     = "1"
  description = "Kept."
}

resource "null_resource" "a" {
  count    = 1
  triggers = { a = "1" }
}

data "cloudinit_config" "c" {
  gzip = false
  part {
    content = "a"
  }
  part {
    content = "b"
  }
}

module "m" {
  source = "./absent"
  a      = 1
  b      = 1
}

output "size" {
  value       = var.size
  description = "Kept."
}

output "parts" {
  value = data.cloudinit_config.c.part[*].content
}
