resource "terraform_data" "base" {
  input = "base"
}
resource "terraform_data" "kept" {
  count = 2
  input = terraform_data.base.output
}
resource "local_sensitive_file" "kept" {
  filename = "s.txt"
  content  = "secret"
}
resource "terraform_data" "destroyed" {}
resource "terraform_data" "destroyed_by_default" {}
