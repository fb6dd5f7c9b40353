terraform {
  required_providers {
    random  = { source = "hashicorp/random" }
    restapi = { source = "hashicorp/restapi" }
  }
}

variable "server" {}

ephemeral "random_password" "token" {
  length  = 16
  special = false
}

provider "restapi" {
  uri                  = var.server
  write_returns_object = true
  headers              = { Authorization = ephemeral.random_password.token.result }
}

resource "restapi_object" "a" {
  path = "/things"
  data = jsonencode({ id = "a" })
}
