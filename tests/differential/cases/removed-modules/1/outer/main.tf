resource "terraform_data" "a" {}
data "local_file" "own" {
  filename = "outer/main.tf"
}
module "inner" {
  source = "../part"
}
