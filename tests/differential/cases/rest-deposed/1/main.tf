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
  path = "/things"
  data = jsonencode({ id = "old", keep = true })
  lifecycle {
    create_before_destroy = true
  }
}
