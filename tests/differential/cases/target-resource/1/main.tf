resource "terraform_data" "a" {
  input = 1
}

resource "terraform_data" "b" {
  input = terraform_data.a.id
}

resource "terraform_data" "c" {
  input = terraform_data.b.id
}

output "a" {
  value = terraform_data.a.id
}

output "b" {
  value = terraform_data.b.id
}

output "c" {
  value = terraform_data.c.id
}

output "both" {
  value = [terraform_data.a.id, terraform_data.c.id]
}

output "constant" {
  value = 1
}
