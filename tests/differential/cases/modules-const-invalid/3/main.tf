variable "secret" {
  const     = true
  sensitive = true
  default   = "a"
}

resource "terraform_data" "twice" {
  _ {}
  _ {}
}
