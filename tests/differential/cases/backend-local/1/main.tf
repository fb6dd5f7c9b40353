terraform {
  backend "local" {
    path = "terraform.tfstate"
  }
}

resource "terraform_data" "a" {}
