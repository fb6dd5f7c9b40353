check "empty" {}

check "repeated" {
  data "local_file" "a" {
    filename = "a"
  }
  data "local_file" "b" {
    filename = "b"
  }
  assert {
    condition     = path.root == "."
    error_message = "Elsewhere."
  }
}
