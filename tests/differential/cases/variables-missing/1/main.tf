variable "a" {}
variable "b" {
  type = number
}

output "a" {
  value = var.a
}
