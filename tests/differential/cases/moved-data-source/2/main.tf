data "local_file" "new" {
  filename = "seed.txt"
}

resource "terraform_data" "a" {
  input = data.local_file.new.content
}

moved {
  from = data.local_file.old
  to   = data.local_file.new
}
