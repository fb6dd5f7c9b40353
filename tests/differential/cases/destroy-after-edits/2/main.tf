resource "terraform_data" "a" {
  count = 1
}

resource "terraform_data" "new" {
  input = terraform_data.a[0].id
}

output "new" {
  value = terraform_data.new.id
}
