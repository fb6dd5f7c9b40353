module "first" {
  source = "./m"
}

module "second" {
  source     = "./m"
  depends_on = [module.first]
}
