module "sizes" {
  source = "./sizes"
}

resource "terraform_data" "a" {
  count = module.sizes.count
}

resource "terraform_data" "b" {
  for_each = module.sizes.names
  input    = each.value
}

resource "terraform_data" "whole" {
  for_each = { for name, it in module.sizes : name => it if name == "count" }
}
