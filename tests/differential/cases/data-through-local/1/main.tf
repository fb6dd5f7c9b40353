resource "terraform_data" "a" {
  input            = "seed.txt"
  triggers_replace = 1
}

locals {
  name = terraform_data.a.input
}

data "local_file" "f" {
  filename = local.name
}

data "local_file" "unknown" {
  filename = terraform_data.a.output
}

output "content" {
  value = [data.local_file.f.content, data.local_file.unknown.content]
}
