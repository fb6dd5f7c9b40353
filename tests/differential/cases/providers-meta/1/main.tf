terraform {
  required_providers {
    random = { source = "hashicorp/random" }
  }
  provider_meta "random" {
    module_name = "x"
  }
}

resource "random_pet" "a" {}
