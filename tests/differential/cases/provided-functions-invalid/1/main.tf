terraform {
  required_providers {
    time = { source = "hashicorp/time" }
  }
}

locals {
  missing  = provider::time::no_such("a")
  too_few  = provider::time::rfc3339_parse()
  too_many = provider::time::rfc3339_parse("a", "b")
  mistyped = provider::time::rfc3339_parse([])
  is_null  = provider::time::rfc3339_parse(null)
  refused  = provider::time::rfc3339_parse("never")
}
