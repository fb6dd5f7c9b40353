resource "terraform_data" "base" {}
module "m" {
  source   = "./m"
  for_each = toset(["x", "y"])
  base     = terraform_data.base.id
}

output "x" {
  value = module.m["x"].id
}
