resource "terraform_data" {
}

resorce "terraform_data" "b" {
}

name = 1
