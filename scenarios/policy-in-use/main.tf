terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "3.64.2" }
  }
}

variable "policies" {
  type    = set(string)
  default = ["reader"]
}

resource "aws_iam_policy" "each" {
  for_each = var.policies
  name     = each.key
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }]
  })
}

resource "aws_iam_role" "app" {
  name                = "app"
  managed_policy_arns = [for policy in aws_iam_policy.each : policy.arn]
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}
