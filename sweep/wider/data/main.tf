resource "aws_dynamodb_table" "orders" {
  name         = "data-orders-not-found"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "id"
  tags         = { Team = "orders" }

  attribute {
    name = "id"
    type = "S"
  }

  ttl {
    attribute_name = "expires"
    enabled        = true
  }

  point_in_time_recovery {
    enabled = true
  }
}

resource "aws_dynamodb_table_item" "settings" {
  table_name = aws_dynamodb_table.orders.name
  hash_key   = aws_dynamodb_table.orders.hash_key
  item       = jsonencode({ id = { S = "settings" }, currency = { S = "euro" } })
}

resource "aws_backup_vault" "main" {
  name = "data-vault"
}

resource "aws_backup_plan" "nightly" {
  name = "data-nightly"

  rule {
    rule_name         = "nightly"
    target_vault_name = aws_backup_vault.main.name
    schedule          = "cron(0 3 * * ? *)"
  }
}
