variable "text" {
  default = "one"
}

resource "terraform_data" "a" {
  input = var.text
}

resource "terraform_data" "other" {
  input = var.text
}

module "child" {
  source   = "./child"
  for_each = toset(["a", "b"])
  text     = terraform_data.a.output
}

output "text" {
  value = var.text
}
