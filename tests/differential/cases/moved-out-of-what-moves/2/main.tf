module "new" {
  source = "./m"
}
moved {
  from = module.old
  to   = module.new
}
resource "terraform_data" "leaves" {}
moved {
  from = module.old.terraform_data.leaves
  to   = terraform_data.leaves
}

resource "terraform_data" "fewer" {
  count = 1
}
moved {
  from = terraform_data.many
  to   = terraform_data.fewer
}
resource "terraform_data" "single" {}
moved {
  from = terraform_data.many[1]
  to   = terraform_data.single
}
