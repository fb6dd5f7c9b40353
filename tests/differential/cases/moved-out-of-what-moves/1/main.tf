module "old" {
  source = "./m"
}
resource "terraform_data" "many" {
  count = 2
}
