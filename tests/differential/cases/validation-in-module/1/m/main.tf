variable "name" {
  type = string
  validation {
    condition     = can(regex("^[a-z]+$", var.name))
    error_message = "Lower case only."
  }
}

resource "terraform_data" "b" {
  input = var.name
}
