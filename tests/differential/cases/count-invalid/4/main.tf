resource "terraform_data" "a" {
  input = count.index
}

resource "terraform_data" "b" {
  count = 1
  input = each.key
}
