variable "ids" {
  type    = map(string)
  default = { a = "one", b = "two" }
}

resource "terraform_data" "keyed" {
  for_each = merge(var.ids, { new = "" })
}
import {
  for_each = var.ids
  to       = terraform_data.keyed[each.key]
  id       = each.value
}

resource "terraform_data" "counted" {
  count = 3
}
import {
  for_each = ["x", "y"]
  to       = terraform_data.counted[each.key]
  id       = "counted-${each.value}"
}

module "m" {
  source   = "./m"
  for_each = var.ids
}
import {
  for_each = toset(keys(var.ids))
  to       = module.m[each.value].terraform_data.inner[0]
  id       = "inner-${each.key}"
}
