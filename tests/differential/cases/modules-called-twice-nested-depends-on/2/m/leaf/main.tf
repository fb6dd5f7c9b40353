resource "terraform_data" "a" {
  triggers_replace = 2
}

data "local_file" "f" {
  filename = "seed.txt"
}
