terraform {
  required_providers {
    restapi = { source = "hashicorp/restapi" }
  }
}

variable "region" {}

module "below" {
  source = "./below"
  region = var.region
}
