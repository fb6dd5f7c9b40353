ephemeral "random_password" "each" {
  for_each = { a = 8, b = 12 }
  length   = each.value
  lifecycle {
    postcondition {
      condition     = length(self.result) == each.value
      error_message = "Wrong length."
    }
  }
}

resource "terraform_data" "size" {
  input = 9
}

ephemeral "random_password" "late" {
  length = terraform_data.size.output
}

resource "terraform_data" "user" {
  lifecycle {
    precondition {
      condition     = length(ephemeral.random_password.each["a"].result) < length(ephemeral.random_password.late.result)
      error_message = "Too short."
    }
  }
}
