resource "terraform_data" "a" {}

check "absent" {
  data "local_file" "absent" {
    filename = "absent.txt"
  }
  assert {
    condition     = data.local_file.absent.content != ""
    error_message = "It is empty."
  }
}
