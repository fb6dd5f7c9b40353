data "local_file" "old" {
  filename = "seed.txt"
}

resource "terraform_data" "a" {
  input = data.local_file.old.content
}
