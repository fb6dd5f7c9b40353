resource "terraform_data" "needed" {}
resource "terraform_data" "only_for_an_output" {}
module "m" {
  source = "./m"
  used   = terraform_data.needed.id
  echoed = terraform_data.only_for_an_output.id
}

output "echoed" {
  value = module.m.echoed
}

output "id" {
  value = module.m.id
}
