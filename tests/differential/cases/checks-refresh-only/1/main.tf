resource "local_file" "a" {
  filename = "a.txt"
  content  = "a"
  lifecycle {
    postcondition {
      condition     = self.content == var.wanted
      error_message = "Not wanted."
    }
  }
}

variable "wanted" {
  default = "a"
}

check "a" {
  assert {
    condition     = local_file.a.content == var.wanted
    error_message = "Not wanted either."
  }
}
