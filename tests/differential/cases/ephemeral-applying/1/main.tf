resource "terraform_data" "a" {
  lifecycle {
    precondition {
      condition     = !terraform.applying
      error_message = "Only for planning."
    }
  }
}
