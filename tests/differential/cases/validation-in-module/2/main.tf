resource "terraform_data" "a" {
  input = "NOT OK"
}

module "m" {
  source = "./m"
  name   = terraform_data.a.output
}
