resource "terraform_data" "a" {}

locals {
  late = "./${terraform_data.a.id}"
}

module "direct" {
  source = "./${terraform_data.a.id}"
}

module "through_local" {
  source = local.late
}

module "tuple" {
  source = ["./child"]
}

module "argument" {
  source = "./child"
  name   = terraform_data.a.id
}
