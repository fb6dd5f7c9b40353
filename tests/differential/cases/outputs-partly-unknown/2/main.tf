resource "terraform_data" "a" {
  input            = { k = "v" }
  triggers_replace = 2
}

output "object" {
  value = { id = terraform_data.a.id, fixed = 1, list = [terraform_data.a.id, "x"] }
}

output "whole" {
  value = terraform_data.a
}

output "prefixed" {
  value = "id-${terraform_data.a.id}"
}

locals {
  prefixed = "id-${terraform_data.a.id}"
}

output "decided" {
  value = local.prefixed != ""
}

output "is_null" {
  value = terraform_data.a.id == null
}

output "chosen" {
  value = terraform_data.a.id == "" ? ["a"] : ["b"]
}
