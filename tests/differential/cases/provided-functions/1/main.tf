terraform {
  required_providers {
    local = { source = "hashicorp/local" }
    time  = { source = "hashicorp/time" }
  }
}

variable "secret" {
  default   = "2001-02-03T04:05:06Z"
  sensitive = true
}

resource "terraform_data" "when" {
  input = "2024-02-29T23:00:00+02:00"
}

resource "terraform_data" "late" {
  input = provider::time::rfc3339_parse(terraform_data.when.output).unix
}

module "child" {
  source = "./child"
}

output "all" {
  value = {
    known    = provider::time::duration_parse("1h30m")
    expanded = provider::time::unix_timestamp_parse(["86400"]...).day
    folder   = provider::local::direxists("${path.module}/child")
    caught   = try(provider::time::rfc3339_parse("never"), "bad")
    template = templatestring(local.template, {})
    child    = module.child.year
  }
}

locals {
  template = "$${provider::time::duration_parse(\"2m\").seconds}"
}

output "secret" {
  value     = provider::time::rfc3339_parse(var.secret).year
  sensitive = true
}
