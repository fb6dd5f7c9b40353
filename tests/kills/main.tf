# Thirty resources: some with ids that the server chooses, some known by a name, and links between them.
# rounds/census.py finds each type in the cloud.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "2.70.0" }
  }
}

resource "aws_vpc" "this" {
  count      = 2
  cidr_block = "10.${count.index}.0.0/16"
}

resource "aws_subnet" "this" {
  count             = 4
  vpc_id            = aws_vpc.this[count.index % 2].id
  cidr_block        = "10.${count.index % 2}.${count.index}.0/24"
  availability_zone = "us-east-1a"
}

resource "aws_route_table" "this" {
  count  = 2
  vpc_id = aws_vpc.this[count.index].id
}

resource "aws_route_table_association" "this" {
  count          = 4
  subnet_id      = aws_subnet.this[count.index].id
  route_table_id = aws_route_table.this[count.index % 2].id
}

resource "aws_security_group" "this" {
  count  = 2
  name   = "group-${count.index}"
  vpc_id = aws_vpc.this[count.index].id
}

resource "aws_iam_role" "this" {
  count = 4
  name  = "role-${count.index}"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_policy" "this" {
  count = 4
  name  = "policy-${count.index}"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::bucket-${count.index}/*" }]
  })
}

resource "aws_iam_role_policy_attachment" "this" {
  count      = 4
  role       = aws_iam_role.this[count.index].name
  policy_arn = aws_iam_policy.this[count.index].arn
}

resource "aws_iam_user" "this" {
  count = 2
  name  = "user-${count.index}"
}

resource "aws_iam_group" "this" {
  count = 2
  name  = "team-${count.index}"
}
