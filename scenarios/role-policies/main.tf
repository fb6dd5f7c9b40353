terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "5.27.0" }
  }
}

variable "inline_policies" {
  type    = list(string)
  default = ["read"]
}

variable "attached_policies" {
  type    = set(string)
  default = ["write"]
}

locals {
  document = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }]
  })
}

resource "aws_iam_policy" "managed" {
  for_each = toset(["read", "write"])
  name     = each.key
  policy   = local.document
}

resource "aws_iam_role" "app" {
  name = "app"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
  managed_policy_arns = [for name in var.inline_policies : aws_iam_policy.managed[name].arn]

  inline_policy {
    name   = "own"
    policy = local.document
  }
}

resource "aws_iam_role_policy_attachment" "extra" {
  for_each   = var.attached_policies
  role       = aws_iam_role.app.name
  policy_arn = aws_iam_policy.managed[each.key].arn
}

resource "aws_iam_role_policy" "extra" {
  name   = "extra"
  role   = aws_iam_role.app.id
  policy = local.document
}
