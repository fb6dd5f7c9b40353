resource "local_file" "f" {
  for_each = toset(["a", "b"])
  filename = "${each.key}.txt"
  content  = "text"
}
data "local_file" "read" {
  filename = "read.txt"
}

output "read" {
  value = data.local_file.read.content
}
