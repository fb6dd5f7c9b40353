variable "v" {
  default = 5
}

locals {
  b = 2
}

resource "terraform_data" "a" {
  input = "override"
  lifecycle {
    create_before_destroy = true
  }
}
