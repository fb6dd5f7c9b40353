variable "limit" {
  default = 3
  validation {
    condition     = length(var.names) < var.limit
    error_message = "Too many."
  }
}
