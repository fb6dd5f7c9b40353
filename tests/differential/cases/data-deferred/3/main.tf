resource "local_file" "f" {
  filename = "out/f.txt"
  content  = "two"
}

data "local_file" "by_reference" {
  filename = local_file.f.filename
}

data "local_file" "by_depends_on" {
  filename   = "out/f.txt"
  depends_on = [local_file.f]
}

resource "terraform_data" "user" {
  input = data.local_file.by_reference.content
}
