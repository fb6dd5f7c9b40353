terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "2.70.0" }
  }
}

resource "aws_vpc" "main" {
  cidr_block = "10.1.0.0/16"
}

resource "aws_route_table" "first" {
  count  = 25
  vpc_id = aws_vpc.main.id
}

resource "aws_route_table" "second" {
  count      = 25
  vpc_id     = aws_vpc.main.id
  depends_on = [aws_route_table.first]
}
