resource "local_file" "f" {
  filename = "f.txt"
  content  = "text"
}

resource "terraform_data" "a" {}
