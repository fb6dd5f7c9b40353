resource "terraform_data" "a" {
  for_each = toset(["web"])
  input    = each.key
}

output "tried" {
  value = try(terraform_data.a["db"].input, "none")
}

output "looked_up" {
  value = lookup(terraform_data.a, "web").input
}
