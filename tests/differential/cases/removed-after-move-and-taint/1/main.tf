resource "terraform_data" "old" {}
resource "terraform_data" "tainted" {}
resource "terraform_data" "left" {}
