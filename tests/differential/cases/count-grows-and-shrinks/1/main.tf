variable "n" {
  default = 2
}

resource "terraform_data" "a" {
  count = var.n
  input = "item-${count.index}"
}

resource "terraform_data" "b" {
  count = length(terraform_data.a)
  input = terraform_data.a[count.index].id
}

output "ids" {
  value = terraform_data.a[*].id
}
