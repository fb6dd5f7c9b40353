module "m" {
  source = "./m"
}

output "passed" {
  value = module.m.secret
}
