resource "terraform_data" "kept" {}
moved {
  from = module.m[1].terraform_data.a
  to   = terraform_data.kept
}

module "m" {
  source = "./m"
}

moved {
  from = module.m[0]
  to   = module.m
}
