resource "terraform_data" "a" {
  input = "{ \"Version\": \"1\", \"Statement\": [{\"Effect\": \"Allow\", \"Action\": [\"a\", \"c\"], \"Sid\": \"x\"}] }"
}

output "policy" {
  value = terraform_data.a.input
}
