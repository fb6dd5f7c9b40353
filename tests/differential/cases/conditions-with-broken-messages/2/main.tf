variable "name" {
  default = null
  type    = string
  validation {
    condition     = var.name == null
    error_message = "It is ${var.name}."
  }
}
