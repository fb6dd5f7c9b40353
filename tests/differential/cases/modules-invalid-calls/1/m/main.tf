variable "needed" {
  type = number
}

output "out" {
  value = var.needed
}
