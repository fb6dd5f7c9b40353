resource "terraform_data" "a" {
  count = 1
}

module "m" {
  source     = "./m"
  for_each   = toset(["x"])
  depends_on = [terraform_data.a[0]]
}

resource "terraform_data" "b" {
  depends_on = [module.m["x"].id]
}

resource "terraform_data" "c" {
  depends_on = [local.b]
}

locals {
  b = terraform_data.b.id
}
