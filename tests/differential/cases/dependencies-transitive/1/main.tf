resource "terraform_data" "a" {}
data "local_file" "f" {
  filename   = "main.tf"
  depends_on = [terraform_data.a]
}

locals {
  id = data.local_file.f.id
}

module "m" {
  source = "./m"
  count  = 1
  id     = local.id
}

resource "terraform_data" "z" {
  input = module.m[0].constant
}

resource "terraform_data" "whole" {
  input = module.m
}
