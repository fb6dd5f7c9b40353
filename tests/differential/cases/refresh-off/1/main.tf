resource "local_file" "f" {
  filename = "f.txt"
  content  = "text"
}
data "local_file" "read" {
  filename = "read.txt"
}

output "read" {
  value = data.local_file.read.content
}
