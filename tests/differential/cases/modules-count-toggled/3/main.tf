module "m" {
  source = "./m"
  count  = 0
}

output "id" {
  value = one(module.m[*].id)
}
