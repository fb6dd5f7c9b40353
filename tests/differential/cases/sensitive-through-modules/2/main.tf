module "m" {
  source = "./m"
  token  = "new"
}

resource "terraform_data" "a" {
  input = module.m
}

resource "terraform_data" "b" {
  input = module.m.hidden.a
}

output "plain" {
  value = module.m.plain
}

output "derived" {
  value     = module.m.derived
  sensitive = true
}
