resource "terraform_data" "a" {
  input = 1
}

resource "terraform_data" "b" {
  input = 2
  lifecycle {
    postcondition {
      condition     = self.output > terraform_data.a.output
      error_message = "Too small."
    }
  }
}
