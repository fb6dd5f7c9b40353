resource "terraform_data" "a" {
  input = "absent.txt"
}

data "local_file" "f" {
  filename = terraform_data.a.output
}

resource "terraform_data" "b" {
  input = data.local_file.f.content
}

output "a" {
  value = terraform_data.a.output
}

output "b" {
  value = terraform_data.b.output
}
