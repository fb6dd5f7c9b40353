provider "null" {}
provider "null" {
  alias = "west"
}

resource "null_resource" "a" {
  provider = null
}

module "m" {
  source    = "./m"
  providers = { null = null.west, null.other = null }
}

module "inherits" {
  source = "./leaf"
}
