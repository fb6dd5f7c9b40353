resource "terraform_data" "a" {}
resource "terraform_data" "b" {}
import {
  to = terraform_data.a
  id = "a"
}
import {
  to = terraform_data.b
  id = "b"
}
