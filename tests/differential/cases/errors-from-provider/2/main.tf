resource "random_integer" "a" {
  min = 5
  max = 1
}

resource "terraform_data" "after" {
  input = random_integer.a.id
}

resource "terraform_data" "apart" {}
