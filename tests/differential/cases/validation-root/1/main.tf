variable "env" {
  default = "dev"
  validation {
    condition     = contains(["dev", "prod"], var.env)
    error_message = "Unknown environment ${var.env}."
  }
  validation {
    condition     = length(var.env) < 5
    error_message = "Too long."
  }
}

resource "terraform_data" "a" {
  input = var.env
}
