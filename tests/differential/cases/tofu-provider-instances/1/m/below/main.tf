terraform {
  required_providers {
    restapi = { source = "hashicorp/restapi" }
  }
}

variable "region" {}

resource "restapi_object" "inner" {
  path = "/things"
  data = jsonencode({ id = "inner", region = var.region })
}
