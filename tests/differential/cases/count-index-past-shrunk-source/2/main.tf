resource "terraform_data" "a" {
  count = 1
}

resource "terraform_data" "b" {
  count = 1
  input = terraform_data.a[count.index].id
}

output "last" {
  value = element(terraform_data.b[*].id, length(terraform_data.b) - 1)
}
