resource "local_file" "f" {
  filename = "f.txt"
  content  = "text"
}

resource "local_sensitive_file" "s" {
  filename = "s.txt"
  content  = "secret"
}
