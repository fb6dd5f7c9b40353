locals {
  users = { alice = { admin = true }, "bob smith" = { admin = false }, "a\"b\\c" = { admin = false }, "$${x}" = { admin = true }, "" = { admin = false }, "10" = { admin = true }, "9" = { admin = true } }
}

resource "terraform_data" "user" {
  for_each = local.users
  input    = each.value
}

resource "terraform_data" "admin" {
  for_each = { for name, user in terraform_data.user : name => user if local.users[name].admin }
  input    = each.value.id
}

output "names" {
  value = keys(terraform_data.admin)
}
