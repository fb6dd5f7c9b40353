module "new" {
  source   = "./m"
  for_each = toset(["x", "y"])
}

moved {
  from = module.old
  to   = module.new["x"]
}
