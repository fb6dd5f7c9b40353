provider "null" {
  alias = "east"
}

module "m" {
  source    = "./m"
  for_each  = toset(["a"])
  providers = { null.peer = null.east }
}
