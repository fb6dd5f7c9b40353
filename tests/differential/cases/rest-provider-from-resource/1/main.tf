terraform {
  required_providers {
    restapi = { source = "hashicorp/restapi" }
  }
}

variable "server" {}
resource "terraform_data" "endpoint" {
  input = var.server
}

provider "restapi" {
  uri                  = terraform_data.endpoint.input
  write_returns_object = true
  headers              = { Token = "t" }
}

resource "restapi_object" "a" {
  path = "/things"
  data = jsonencode({ id = "a" })
}
