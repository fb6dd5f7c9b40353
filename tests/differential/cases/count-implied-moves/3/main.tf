resource "terraform_data" "a" {
  for_each = toset(["x"])
  input    = 1
}

resource "terraform_data" "b" {
  for_each = {}
}
