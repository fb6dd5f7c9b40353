variable "v" {
  default   = "x"
  sensitive = true
}

output "leak" {
  value = { nested = [upper(var.v)] }
}
