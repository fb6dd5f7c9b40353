resource "terraform_data" "middle" {}
