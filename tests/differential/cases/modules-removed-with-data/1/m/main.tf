data "local_file" "f" {
  filename = "seed.txt"
}

resource "terraform_data" "a" {
  input = data.local_file.f.id
}
