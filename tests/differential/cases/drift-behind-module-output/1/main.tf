module "m" {
  source = "./m"
}

locals {
  sum = module.m.sum
}

resource "terraform_data" "user" {
  input = local.sum
}
