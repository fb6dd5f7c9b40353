check "counted" {
  data "local_file" "a" {
    count    = 1
    filename = "a"
  }
  assert {
    condition     = path.root == "."
    error_message = "Elsewhere."
  }
}
