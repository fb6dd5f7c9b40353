terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "5.27.0" }
  }
}

variable "policy_arn" {
  type    = string
  default = null
}

locals {
  trust = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
  read = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }]
  })
}

resource "aws_iam_policy" "reader" {
  name   = "reader"
  policy = local.read
}

resource "aws_iam_role" "app" {
  name               = "app"
  assume_role_policy = local.trust
}

resource "aws_iam_role_policy_attachment" "app" {
  role       = aws_iam_role.app.name
  policy_arn = aws_iam_policy.reader.arn
}

resource "aws_iam_role_policy_attachment" "typo" {
  count      = var.policy_arn == null ? 0 : 1
  role       = aws_iam_role.app.name
  policy_arn = var.policy_arn
}
