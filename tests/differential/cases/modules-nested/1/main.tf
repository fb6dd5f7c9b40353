module "region" {
  source   = "./region"
  for_each = { eu = 2, us = 1 }
  name     = each.key
  size     = each.value
}

output "all" {
  value = module.region
}

output "first" {
  value = module.region["eu"].ids[0]
}
