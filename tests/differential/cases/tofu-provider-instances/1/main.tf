terraform {
  required_providers {
    restapi = { source = "hashicorp/restapi" }
  }
}

variable "server" {}

variable "regions" {
  type    = map(bool)
  default = { east = true, west = true }
}

locals {
  used = toset([for name, is_used in var.regions : name if is_used])
}

# Each instance has a part of the store to itself, so the same id means another object in each.
provider "restapi" {
  alias                = "in"
  for_each             = var.regions
  uri                  = "${var.server}/${each.key}"
  write_returns_object = true
}

resource "restapi_object" "a" {
  for_each = local.used
  provider = restapi.in[each.key]
  path     = "/things"
  data     = jsonencode({ id = "same", region = each.key })
}

resource "restapi_object" "fixed" {
  provider = restapi.in["east"]
  path     = "/things"
  data     = jsonencode({ id = "fixed" })
}

module "m" {
  source    = "./m"
  for_each  = local.used
  providers = { restapi = restapi.in[each.key] }
  region    = each.key
}
