resource "local_file" "f" {
  filename = "f.txt"
  content  = "text"
}

output "id" {
  value = local_file.f.id
}
