variable "secret" {
  default   = "hunter2"
  sensitive = true
}

variable "token" {
  default   = "hunter3"
  ephemeral = true
}

resource "terraform_data" "a" {}

check "secrets" {
  assert {
    condition     = var.secret == ""
    error_message = "It is ${var.secret}."
  }
  assert {
    condition     = var.token == ""
    error_message = "It is ${var.token}."
  }
}
