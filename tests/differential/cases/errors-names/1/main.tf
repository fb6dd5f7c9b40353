variable "count" {}
variable "1st" {}
resource "terraform_data" "a b" {}
output "a.b" {
  value = 1
}
