resource "terraform_data" "a" {}
resource "terraform_data" "values" {
  for_each = { k = terraform_data.a.id }
  input    = each.value
}

resource "terraform_data" "empty" {
  for_each = toset([])
}
