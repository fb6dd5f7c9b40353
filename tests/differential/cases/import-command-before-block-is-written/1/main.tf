resource "random_integer" "a" {}

resource "random_integer" "other" {}
resource "terraform_data" "keyed" {
  for_each = toset(["k"])
  input    = random_integer.other.result
}

output "a" {
  value = random_integer.a.result
}
