resource "terraform_data" "a" {
  count = 3
  input = count.index
}

moved {
  from = terraform_data.a[0]
  to   = terraform_data.a[2]
}
