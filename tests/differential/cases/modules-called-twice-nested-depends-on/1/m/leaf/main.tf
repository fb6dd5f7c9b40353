resource "terraform_data" "a" {
  triggers_replace = 1
}

data "local_file" "f" {
  filename = "seed.txt"
}
