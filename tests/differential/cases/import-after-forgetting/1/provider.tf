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
