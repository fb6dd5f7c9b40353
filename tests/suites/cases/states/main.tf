variable "v" { default = "one" }

resource "terraform_data" "a" {
  input = var.v
  lifecycle { prevent_destroy = true }
}

resource "terraform_data" "b" {}

output "a" { value = terraform_data.a.id }
output "b" { value = terraform_data.b.id }
