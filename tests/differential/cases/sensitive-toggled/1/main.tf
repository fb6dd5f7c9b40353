variable "v" {
  default   = "same"
  sensitive = false
}

resource "terraform_data" "a" {
  input = var.v
}

resource "null_resource" "b" {
  triggers = { v = var.v, w = "plain" }
}

output "o" {
  value     = "same"
  sensitive = false
}
