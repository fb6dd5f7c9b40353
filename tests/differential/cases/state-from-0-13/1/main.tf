resource "null_resource" "a" {
  count    = 1
  triggers = { k = "v" }
}

output "id" {
  value = null_resource.a[0].id
}
