resource "terraform_data" "policy" {}
output "name" {
  value      = "fixed"
  depends_on = [terraform_data.policy]
}
