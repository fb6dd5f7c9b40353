resource "random_integer" "same" {
  min = 1
  max = 9
}
import {
  to = random_integer.same
  id = "5,1,9"
}

resource "terraform_data" "updated" {
  input = random_integer.same.result
}
import {
  to = terraform_data.updated
  id = "first"
}

resource "terraform_data" "replaced" {
  triggers_replace = 1
}
import {
  to = terraform_data.replaced
  id = "second"
}

output "result" {
  value = random_integer.same.result
}
