resource "terraform_data" "a" {
  count = 0
}

output "ids" {
  value = terraform_data.a[*].id
}
