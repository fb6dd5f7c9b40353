resource "local_file" "f" {
  filename = "f.txt"
  content  = "text"
}

resource "terraform_data" "a" {
  input = file(local_file.f.id == "" ? "" : local_file.f.filename)
}
