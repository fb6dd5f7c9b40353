terraform {
  required_providers {
    clock = { source = "hashicorp/time" }
  }
}

output "year" {
  value = provider::clock::unix_timestamp_parse(0).year
}
