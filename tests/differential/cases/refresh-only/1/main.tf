variable "text" {
  default = "first"
}

resource "local_file" "f" {
  filename = "f.txt"
  content  = "text"
}
resource "terraform_data" "a" {
  input = var.text
}
data "local_file" "read" {
  filename = "read.txt"
}

output "read" {
  value = data.local_file.read.content
}
output "kept" {
  value = terraform_data.a.output
}
