resource "terraform_data" "a" {
  count = 2
}

resource "terraform_data" "b" {
  count = 3
  input = terraform_data.a[count.index % 2].id
}

output "second" {
  value = terraform_data.b[1].id
}
