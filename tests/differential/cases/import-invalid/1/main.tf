resource "terraform_data" "a" {}
resource "terraform_data" "counted" {
  count = 1
}
