resource "local_file" "f" {
  filename = "f.txt"
  content  = "text"
}

resource "local_file" "unrelated" {
  filename = "g.txt"
  content  = "text"
}

output "sum" {
  value = local_file.f.content_md5
}
