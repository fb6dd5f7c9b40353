variable "value" {
  default = 1
}

resource "terraform_data" "base" {
  input = var.value
}
resource "terraform_data" "middle" {
  input = [var.value, terraform_data.base.output]
}
resource "terraform_data" "top" {
  input = [var.value, terraform_data.middle.output]
}
resource "terraform_data" "counted" {
  count = 2
  input = var.value
}
module "m" {
  source = "./m"
  value  = var.value
}

output "base" {
  value = terraform_data.base.output
}
output "top" {
  value = terraform_data.top.output
}
