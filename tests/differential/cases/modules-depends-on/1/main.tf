resource "terraform_data" "first" {
  triggers_replace = 1
}

module "m" {
  source     = "./m"
  depends_on = [terraform_data.first]
}

resource "terraform_data" "last" {
  triggers_replace = 1
  depends_on       = [module.m]
}
