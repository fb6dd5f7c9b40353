module "m" {
  source = "./m"
  count  = 1
}

output "id" {
  value = one(module.m[*].id)
}
