resource "terraform_data" "a" {}
resource "terraform_data" "gone" {
  count = 2
  input = terraform_data.a.id
}
