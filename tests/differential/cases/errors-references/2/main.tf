resource "terraform_data" "a" {}
output "attribute" {
  value = terraform_data.a.absent
}

output "function" {
  value = absent(1)
}

output "index" {
  value = terraform_data.a[0].id
}
