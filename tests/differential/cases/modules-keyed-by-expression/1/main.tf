variable "pick" {
  default = "a"
}

module "m" {
  source   = "./m"
  for_each = toset(["a", "b"])
  name     = each.key
}

resource "terraform_data" "by_key" {
  input = module.m[var.pick].id
}

resource "terraform_data" "by_attribute" {
  input = module.m.b.id
}

output "names" {
  value = [for it in module.m : it.name]
}
