variable "name" {
  default = "x"
}

resource "local_file" "f" {
  filename = "f.txt"
  content  = var.name
}

data "local_file" "f" {
  filename = local_file.f.filename
}

resource "terraform_data" "a" {
  count = 2
  input = data.local_file.f.content
}

output "a" {
  value = terraform_data.a[0].output
}

output "secret" {
  value     = var.name
  sensitive = true
}
