resource "terraform_data" "a" {}
resource "terraform_data" "b" {
  input = terraform_data.a.id
}

resource "terraform_data" "c" {
  input = terraform_data.b.id
}

resource "terraform_data" "apart" {}
output "a" {
  value = terraform_data.a.id
}

output "c" {
  value = terraform_data.c.id
}

output "mixed" {
  value = [terraform_data.c.id, terraform_data.apart.id]
}

output "apart" {
  value = terraform_data.apart.id
}
