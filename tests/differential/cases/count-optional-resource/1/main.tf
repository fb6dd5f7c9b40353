variable "enabled" {
  default = true
}

resource "terraform_data" "a" {
  count = var.enabled ? 1 : 0
  input = "on"
}

output "one" {
  value = one(terraform_data.a[*].output)
}

output "tried" {
  value = try(terraform_data.a[0].id, null)
}

output "legacy" {
  value = element(concat(terraform_data.a.*.id, [""]), 0)
}
