resource "terraform_data" "a" {
  input = timestamp() == ""
  lifecycle {
    ignore_changes = [input]
  }
}

resource "terraform_data" "b" {
  input = "b"
  lifecycle {
    ignore_changes = [input]
  }
}
