variable "token" {
  sensitive = true
}

resource "terraform_data" "inner" {
  triggers_replace = [var.token]
}

output "derived" {
  value = "${var.token}!"
}

output "hidden" {
  value     = { a = 1, b = terraform_data.inner.id }
  sensitive = true
}

output "plain" {
  value = "p"
}
