variable "key" {
  default   = "short"
  sensitive = true
}

resource "terraform_data" "a" {
  lifecycle {
    precondition {
      condition     = length(var.key) > 8
      error_message = "${var.key} is too short."
    }
  }
}
