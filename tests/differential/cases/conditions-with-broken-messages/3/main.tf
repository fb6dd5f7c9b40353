resource "terraform_data" "b" {}

variable "name" {
  default = "a"
  validation {
    condition     = var.name == "b"
    error_message = "Not for ${terraform_data.b.id}."
  }
}
