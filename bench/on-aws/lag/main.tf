terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "2.70.0" }
  }
}

resource "aws_vpc" "main" {
  cidr_block = "10.1.0.0/16"
}

resource "aws_subnet" "first" {
  count      = 25
  vpc_id     = aws_vpc.main.id
  cidr_block = "10.1.${count.index}.0/24"
}

resource "aws_subnet" "second" {
  count      = 25
  vpc_id     = aws_vpc.main.id
  cidr_block = "10.1.${100 + count.index}.0/24"
  depends_on = [aws_subnet.first]
}
