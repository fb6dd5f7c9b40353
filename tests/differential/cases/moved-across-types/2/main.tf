resource "terraform_data" "a" {
  count            = 2
  triggers_replace = { k = "v" }
}
moved {
  from = null_resource.a
  to   = terraform_data.a
}

module "m" {
  source = "./m"
}
moved {
  from = null_resource.bare
  to   = module.m.terraform_data.bare
}
