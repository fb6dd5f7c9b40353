variable "list" {
  default = []
}

check "broken" {
  assert {
    condition     = var.list[0] == 1
    error_message = "Not one."
  }
}
