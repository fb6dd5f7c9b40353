resource "terraform_data" "inner" {
  for_each = toset(["k"])
}
