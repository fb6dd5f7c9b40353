resource "terraform_data" "network" {
  for_each = toset(["a", "b"])
  input    = each.value
}

resource "terraform_data" "gateway" {
  for_each         = terraform_data.network
  triggers_replace = each.value.id
}

resource "terraform_data" "subnet" {
  for_each = { for pair in setproduct(keys(terraform_data.network), [1, 2]) : "${pair[0]}-${pair[1]}" => pair }
  input    = [terraform_data.network[each.value[0]].id, cidrsubnet("10.0.0.0/16", 8, each.value[1])]
}

output "gateways" {
  value = values(terraform_data.gateway)[*].id
}
