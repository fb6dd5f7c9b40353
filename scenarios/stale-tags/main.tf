terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "2.70.0" }
  }
}

variable "tags" {
  type    = map(string)
  default = { Name = "main", Team = "blue" }
}

resource "aws_vpc" "main" {
  cidr_block = "10.1.0.0/16"
  tags       = var.tags
}

resource "aws_security_group" "app" {
  name   = "app"
  vpc_id = aws_vpc.main.id
  tags   = merge(aws_vpc.main.tags, { Role = "app" })
}
