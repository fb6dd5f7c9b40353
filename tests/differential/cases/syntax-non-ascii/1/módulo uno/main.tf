resource "terraform_data" "a" {}
output "año" {
  value = 1
}
