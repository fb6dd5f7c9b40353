resource "terraform_data" "a" {
  lifecycle {
    precondition {
      condition     = path.root != ""
      error_message = "No."
    }
  }
}
