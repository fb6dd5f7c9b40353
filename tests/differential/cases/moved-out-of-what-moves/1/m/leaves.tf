resource "terraform_data" "leaves" {}
