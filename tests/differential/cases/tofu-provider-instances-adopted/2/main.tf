locals {
  keys = toset(["x", "y"])
}

provider "random" {
  alias    = "many"
  for_each = local.keys
}

resource "random_id" "a" {
  for_each    = local.keys
  provider    = random.many[each.key]
  byte_length = 16
}
