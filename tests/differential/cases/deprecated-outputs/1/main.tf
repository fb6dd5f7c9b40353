module "child" {
  source = "./child"
}

resource "terraform_data" "user" {
  input = module.child.new
}
