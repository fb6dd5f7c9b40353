resource "terraform_data" "a" {
  count = 1
}

resource "terraform_data" "b" {
  count = 1
}

module "m" {
  source = "./m"
  count  = 1
}
