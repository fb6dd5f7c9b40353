resource "terraform_data" "a" {
  input = "1"
}

resource "terraform_data" "b" {
  input = ["a"]
}

resource "terraform_data" "c" {
  input = { k = 1 }
}

resource "terraform_data" "d" {}
resource "terraform_data" "e" {
  input = ""
}
