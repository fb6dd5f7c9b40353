variable "v" {
  default = "fine"
  validation {
    condition     = var.v != "variable"
    error_message = "Not that."
  }
}

resource "terraform_data" "free" { input = "free" }

resource "terraform_data" "each" {
  count = 2
  input = var.v
  lifecycle {
    precondition {
      condition     = var.v != "before ${count.index}"
      error_message = "Not that."
    }
    postcondition {
      condition     = self.output != "after"
      error_message = "Not that."
    }
  }
}

output "o" {
  value = var.v
  precondition {
    condition     = var.v != "output"
    error_message = "Not that."
  }
}

check "known" {
  assert {
    condition     = var.v != "check"
    error_message = "It does not hold."
  }
}
