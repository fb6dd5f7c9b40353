terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "5.27.0" }
  }
}

resource "aws_iam_role" "team" {
  for_each = toset(["red", "blue"])
  name     = each.key
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_policy" "reader" {
  name = "reader"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }]
  })
}

# Each attachment takes itself for the only owner of the policy's list of roles.
resource "aws_iam_policy_attachment" "red" {
  name       = "red"
  policy_arn = aws_iam_policy.reader.arn
  roles      = [aws_iam_role.team["red"].name]
}

resource "aws_iam_policy_attachment" "blue" {
  name       = "blue"
  policy_arn = aws_iam_policy.reader.arn
  roles      = [aws_iam_role.team["blue"].name]
  depends_on = [aws_iam_policy_attachment.red]
}
