resource "terraform_data" "item" {
  for_each = toset(["x"])
}

output "count" {
  value = length(terraform_data.item)
}

output "names" {
  value = { for name, it in terraform_data.item : name => it.id }
}
