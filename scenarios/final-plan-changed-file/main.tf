terraform {
  required_providers {
    aws   = { source = "hashicorp/aws", version = "5.27.0" }
    local = { source = "hashicorp/local" }
  }
}

resource "local_file" "owner" {
  filename = "owner.txt"
  content  = "payments"
}

locals {
  # The plan reads the old file, and the apply reads the new one.
  owner = trimspace(file(local_file.owner.filename))
}

resource "aws_vpc" "main" {
  cidr_block = "10.1.0.0/16"
  tags       = { owner = local.owner }
}
