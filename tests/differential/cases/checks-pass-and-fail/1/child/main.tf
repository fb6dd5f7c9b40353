variable "size" {}

check "small" {
  assert {
    condition     = var.size == 1
    error_message = "Not small."
  }
}
