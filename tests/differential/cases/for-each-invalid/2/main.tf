resource "terraform_data" "a" {}
resource "terraform_data" "set" {
  for_each = toset([terraform_data.a.id])
}

resource "terraform_data" "map" {
  for_each = { (terraform_data.a.id) = 1 }
}
