variable "list" {
  default = []
}

resource "terraform_data" "a" {
  lifecycle {
    precondition {
      condition     = length(var.list) == 0
      error_message = "It starts with ${var.list[0]}."
    }
  }
}
