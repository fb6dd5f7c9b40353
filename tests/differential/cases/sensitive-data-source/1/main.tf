data "local_sensitive_file" "f" {
  filename = "secret.txt"
}

data "local_file" "g" {
  filename = sensitive("secret.txt")
}

resource "terraform_data" "a" {
  input = [data.local_sensitive_file.f.content, data.local_file.g.filename, data.local_file.g.id]
}

resource "local_file" "copy" {
  filename = "copy.txt"
  content  = data.local_sensitive_file.f.content
}
