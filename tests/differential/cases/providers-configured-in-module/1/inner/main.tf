terraform {
  required_providers {
    restapi = { source = "hashicorp/restapi" }
  }
}

resource "restapi_object" "a" {
  path = "/things"
  data = jsonencode({ id = "a" })
}
