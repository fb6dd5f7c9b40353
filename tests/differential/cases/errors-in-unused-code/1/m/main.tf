variable "list" {
  type = list(string)
}

output "first" {
  value = var.list[0]
}
