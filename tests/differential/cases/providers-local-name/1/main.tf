terraform {
  required_version = ">= 1.0"
  required_providers {
    nothing = { source = "hashicorp/null", version = "~> 3.0" }
  }
}

resource "null_resource" "a" {
  provider = nothing
}
