module "newest" {
  source   = "./m"
  for_each = toset(["x"])
}

moved {
  from = module.new
  to   = module.newest
}
