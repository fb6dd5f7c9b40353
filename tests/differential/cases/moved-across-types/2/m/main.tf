resource "terraform_data" "bare" {
  input = "new"
}
