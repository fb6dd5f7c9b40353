resource "terraform_data" "a" {
  input = 1
}

resource "terraform_data" "b" {
  input = toset(["a"])
}

resource "terraform_data" "c" {
  input = null
}

resource "terraform_data" "d" {
  input = { k = [] }
}

resource "terraform_data" "e" {
  input = false
}
