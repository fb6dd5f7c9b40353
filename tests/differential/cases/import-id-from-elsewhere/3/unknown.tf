resource "terraform_data" "new" {}
resource "terraform_data" "c" {}
import {
  to = terraform_data.c
  id = terraform_data.new.id
}
