resource "terraform_data" "inner" {
  count = 1
}
