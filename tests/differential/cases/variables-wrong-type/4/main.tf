variable "a" {
  type    = list(object({ name = string }))
  default = "x"
}

output "a" {
  value = var.a
}
