resource "terraform_data" "a" {
  for_each = toset(["x"])
  input    = "kept"
}

resource "terraform_data" "forgotten" {}

module "m" {
  source = "./m"
}
