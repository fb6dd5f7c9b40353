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
  path              = "/things"
  data              = sensitive(jsonencode({ id = "a" }))
  ignore_changes_to = ["x"]
  force_new         = ["1", "2"]
}
