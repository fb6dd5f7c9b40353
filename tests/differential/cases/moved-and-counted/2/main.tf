resource "terraform_data" "y" {
  count = 1
}

moved {
  from = terraform_data.x
  to   = terraform_data.y
}
