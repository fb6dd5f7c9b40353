ephemeral "random_password" "unused" {
  length = 8
}

module "child" {
  source = "./child"
  count  = 2
}

resource "terraform_data" "a" {}
