variable "checked" {
  default   = "hunter4"
  sensitive = true
  validation {
    condition     = var.checked == ""
    error_message = "It is ${var.checked}."
  }
}
