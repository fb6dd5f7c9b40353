terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "6.46.0" }
  }
}

locals {
  zones = ["us-east-1a", "us-east-1b", "us-east-1c"]
}

module "vpc" {
  source = "./vpc"

  name               = "bench"
  cidr               = "10.0.0.0/16"
  azs                = local.zones
  public_subnets     = [for i, _ in local.zones : cidrsubnet("10.0.0.0/16", 8, i)]
  private_subnets    = [for i, _ in local.zones : cidrsubnet("10.0.0.0/16", 8, i + 4)]
  enable_nat_gateway = true
  single_nat_gateway = true
}
