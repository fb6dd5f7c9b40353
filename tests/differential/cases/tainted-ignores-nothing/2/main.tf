resource "terraform_data" "a" {
  input = "new"
  lifecycle {
    ignore_changes = [input]
  }
}
