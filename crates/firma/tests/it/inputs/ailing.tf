terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "2.70.0" }
  }
}

# With no credentials, configuring this provider would fail before it sent anything.
provider "aws" {
  region                  = "us-east-1"
  skip_metadata_api_check = true
}

variable "routes" { type = set(string) }

resource "aws_route_table" "main" {
  vpc_id = "vpc-1"
  route {
    cidr_block = "0.0.0.0/0"
    gateway_id = "igw-1"
  }
}

locals { table = aws_route_table.main.id }

resource "aws_route" "peer" {
  route_table_id         = local.table
  destination_cidr_block = "10.1.0.0/16"
  gateway_id             = "vgw-1"
}

resource "aws_route" "listed" {
  for_each               = var.routes
  route_table_id         = local.table
  destination_cidr_block = each.key
}

resource "aws_iam_user_ssh_key" "unused" {
  count      = 0
  username   = "a"
  encoding   = "SSH"
  public_key = "a"
}

resource "aws_iam_role" "app" {
  assume_role_policy = "{}"
}

resource "time_sleep" "role" {
  create_duration = "30s"
  triggers        = { arn = aws_iam_role.app.arn }
}

resource "aws_lambda_function" "app" {
  function_name = "app"
  handler       = "main"
  runtime       = "go1.x"
  role          = time_sleep.role.triggers.arn
}

resource "terraform_data" "boot" {
  depends_on = [aws_lambda_function.app]
  provisioner "local-exec" {
    command = "login hush && sleep 60"
  }
}

resource "aws_sns_topic" "news" {
  depends_on = [terraform_data.boot]
}

resource "time_sleep" "alone" {
  destroy_duration = "1m"
}
