module "single" {
  source = "./m"
}

module "counted" {
  source = "./m"
  count  = 2
}

module "keyed" {
  source   = "./m"
  for_each = toset(["a"])
}

module "none" {
  source   = "./m"
  for_each = {}
}

module "zero" {
  source = "./m"
  count  = 0
}

output "all" {
  value = [module.single, module.counted, module.keyed, module.none, module.zero]
}
