resource "terraform_data" "a" {}
module "m" {
  source   = "./m"
  settings = { id = terraform_data.a.id, ports = ["80", 443], extra = true }
  tags     = { a = terraform_data.a.id, b = 2 }
  names    = [terraform_data.a.id, "z"]
}

output "m" {
  value = module.m
}
