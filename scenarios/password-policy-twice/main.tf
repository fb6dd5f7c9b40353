terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "5.27.0" }
  }
}

variable "joined" {
  type    = bool
  default = false
}

resource "aws_iam_account_password_policy" "length" {
  minimum_password_length = 16
  require_symbols         = var.joined
}

resource "aws_iam_account_password_policy" "symbols" {
  count           = var.joined ? 0 : 1
  require_symbols = true
}
