resource "terraform_data" "a" {
  triggers_replace = 1
  lifecycle {
    create_before_destroy = true
  }
}

resource "terraform_data" "b" {
  input = terraform_data.a.id
  lifecycle {
    precondition {
      condition     = terraform_data.a.id != "" && terraform_data.a.triggers_replace > 0
      error_message = "No."
    }
  }
}
