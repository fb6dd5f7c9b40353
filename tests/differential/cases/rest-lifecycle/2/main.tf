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
  data = jsonencode({ id = "a", size = 2 })
}

resource "terraform_data" "user" {
  input = restapi_object.a.id
}

output "size" {
  value = restapi_object.a.api_data.size
}
