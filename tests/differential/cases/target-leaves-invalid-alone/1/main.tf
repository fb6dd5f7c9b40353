resource "terraform_data" "a" {}
resource "terraform_data" "later" {
  count = length(terraform_data.a.id) > 0 ? 1 : 0
}

resource "terraform_data" "keyed" {
  for_each = toset([terraform_data.a.input == null ? "x" : terraform_data.a.id])
}
