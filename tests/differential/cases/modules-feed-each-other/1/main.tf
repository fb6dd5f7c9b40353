module "a" {
  source = "./m"
  peer   = module.b.id
}

module "b" {
  source = "./m"
  peer   = module.a.id
}
