resource "random_password" "p" {
  length  = 14
  special = false
}

resource "terraform_data" "user" {
  input = { password = random_password.p.result, length = random_password.p.length }
}

output "password" {
  value     = random_password.p.result
  sensitive = true
}

output "whole" {
  value = random_password.p
}
