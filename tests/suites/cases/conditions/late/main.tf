resource "terraform_data" "a" {}

check "late" {
  assert {
    condition     = terraform_data.a.id != "x"
    error_message = "It does not hold."
  }
}
