terraform {
  required_providers {
    restapi = { source = "hashicorp/restapi" }
  }
}

variable "server" {}
provider "restapi" {
  uri                  = var.server
  write_returns_object = true
}

resource "restapi_object" "a" {
  for_each = { good = false, bad = false }
  path     = "/things"
  data     = jsonencode({ id = each.key, refuse = each.value })
}

resource "terraform_data" "after" {
  input = restapi_object.a["bad"].id
}
