resource "terraform_data" "a" {
  count = 1
}

output "no_key" {
  value = terraform_data.a.id
}
