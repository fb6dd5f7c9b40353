resource "terraform_data" "b" {}
resource "terraform_data" "a" {
  input = { member = terraform_data.b.id, list = [terraform_data.b.id, 1] }
}

output "o" {
  value = terraform_data.a.input
}
