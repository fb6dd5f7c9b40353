variable "size" {
  type    = number
  default = 1
}

resource "terraform_data" "a" {
  count = 2
  input = var.size
  lifecycle {
    precondition {
      condition     = var.size < 10
      error_message = "Too large."
    }
    postcondition {
      condition     = self.input != 5
      error_message = "Not five."
    }
  }
}

output "size" {
  value = var.size
  precondition {
    condition     = var.size != 7
    error_message = "Not seven."
  }
}
