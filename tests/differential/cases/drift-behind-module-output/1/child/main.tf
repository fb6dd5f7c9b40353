resource "local_file" "told" {
  filename = "told.txt"
  content  = "text"
}

resource "local_file" "untold" {
  filename = "untold.txt"
  content  = "text"
}

# Nothing uses these, and yet the first makes its file's drift worth telling.
output "told" {
  value = local_file.told.id
}

output "untold" {
  value = true ? null : local_file.untold.id
}
