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
  data = jsonencode({ id = "a", keep = true })
  provisioner "local-exec" {
    when    = destroy
    command = "echo draining ${self.id}"
  }
}
