variable "id" {
  validation {
    condition     = length(var.id) > 3
    error_message = "Short."
  }
}

output "id" {
  value = var.id
  precondition {
    condition     = var.id != "x"
    error_message = "An x."
  }
}
