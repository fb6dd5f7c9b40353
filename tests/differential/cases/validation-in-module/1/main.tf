resource "terraform_data" "a" {
  input = "ok"
}

module "m" {
  source = "./m"
  name   = terraform_data.a.output
}
