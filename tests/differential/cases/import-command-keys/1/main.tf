resource "terraform_data" "keyed" {
  for_each = toset(["k"])
}
resource "terraform_data" "single" {}
resource "terraform_data" "counted" {
  count = 1
}
