resource "terraform_data" "a" {}
resource "terraform_data" "unknown" {
  count = length(terraform_data.a.id)
}
