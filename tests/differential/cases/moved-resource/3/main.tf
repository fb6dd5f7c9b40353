resource "terraform_data" "newest" {
  input = 2
}

moved {
  from = terraform_data.old
  to   = terraform_data.new
}

moved {
  from = terraform_data.new
  to   = terraform_data.newest
}
