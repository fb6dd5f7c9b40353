resource "terraform_data" "old" {
  input = 1
}
resource "terraform_data" "dropped" {}
resource "terraform_data" "checked" {
  input = 1
}

output "dropped" {
  value = 1
}
