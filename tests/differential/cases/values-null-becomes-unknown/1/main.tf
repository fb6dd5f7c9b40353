resource "terraform_data" "a" {
  input = { member = null, list = [null, 1] }
}

output "o" {
  value = terraform_data.a.input
}
