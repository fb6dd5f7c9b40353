resource "local_file" "f" {
  count    = 2
  filename = "${count.index}.txt"
  content  = "text"
}

resource "terraform_data" "user" {
  input = local_file.f[*].id
}
