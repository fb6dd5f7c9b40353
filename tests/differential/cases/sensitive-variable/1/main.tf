variable "password" {
  default   = "hunter2"
  sensitive = true
}

resource "terraform_data" "a" {
  input = { user = "admin", password = var.password, url = "db://${var.password}@host", list = ["a", var.password] }
}

output "secret" {
  value     = terraform_data.a.input
  sensitive = true
}

output "user" {
  value = terraform_data.a.input.user
}

output "length" {
  value = nonsensitive(length(var.password))
}
