module "m" {
  source = "./m"
  needed = 1
}

output "typo" {
  value = module.m.uot
}
