terraform {
  required_providers {
    null = { source = "hashicorp/null", version = ">= 3.0", configuration_aliases = [null.other] }
  }
}

resource "null_resource" "default" {}
resource "null_resource" "other" {
  provider = null.other
}

module "leaf" {
  source = "../leaf"
}
