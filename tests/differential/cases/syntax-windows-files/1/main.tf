# A comment
variable "name" {}
resource "terraform_data" "a" {
	input = "${var.name}!"
}

output "a" {
	value = terraform_data.a.output
}
