resource "terraform_data" "inner" {
  input = "inner"
}

output "text" {
  value = terraform_data.inner.output
}
