module "m" {
  source = "./m"
}
resource "terraform_data" "c" {}
moved {
  from = module.m.terraform_data.x
  to   = terraform_data.c
}
