variable "a" {
  type = list(object({ name = string }))
}

output "a" {
  value = var.a
}
