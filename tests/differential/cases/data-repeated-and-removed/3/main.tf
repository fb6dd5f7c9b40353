resource "terraform_data" "user" {}
