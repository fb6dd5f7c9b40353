resource "terraform_data" "a" {
  count = 1
  lifecycle {
    enabled = true
  }
}

module "m" {
  source   = "./m"
  for_each = {}
  lifecycle {
    enabled = true
  }
}
