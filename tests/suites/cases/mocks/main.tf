terraform {
  required_providers {
    random = {
      source                = "hashicorp/random"
      configuration_aliases = [random.other]
    }
  }
}

variable "hours" { default = 1 }

resource "tls_self_signed_cert" "c" {
  private_key_pem       = "none"
  allowed_uses          = ["any_extended"]
  validity_period_hours = var.hours
  subject { common_name = "c" }
}

data "tls_certificate" "d" { content = "none" }

resource "random_pet" "own" { count = 2 }
resource "random_pet" "other" { provider = random.other }

module "m" {
  source   = "./m"
  for_each = toset(["a", "b"])
}
