resource "terraform_data" "a" {
  input = "old"
  lifecycle {
    ignore_changes = [input]
  }
}
