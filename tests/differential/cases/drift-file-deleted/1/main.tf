resource "local_file" "f" {
  filename = "f.txt"
  content  = "text"
}

resource "terraform_data" "user" {
  input = local_file.f.id
}
