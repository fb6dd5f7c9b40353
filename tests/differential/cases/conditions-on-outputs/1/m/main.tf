resource "terraform_data" "a" {
  input = ""
}

output "value" {
  value = terraform_data.a.output
  precondition {
    condition     = terraform_data.a.output != ""
    error_message = "Empty."
  }
}
