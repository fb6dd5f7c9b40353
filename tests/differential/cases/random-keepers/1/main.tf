variable "generation" {
  default = 1
}

resource "random_id" "suffix" {
  byte_length = 8
  keepers     = { generation = var.generation }
}

resource "random_shuffle" "zones" {
  input        = ["a", "b", "c"]
  seed         = "fixed"
  result_count = 2
}

resource "random_string" "name" {
  length  = 10
  special = false
  number  = true
}

resource "terraform_data" "bucket" {
  input = "logs-${random_id.suffix.hex}"
}

output "zones" {
  value = random_shuffle.zones.result
}
