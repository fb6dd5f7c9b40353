resource "aws_dynamodb_table" "orders" {
  stream_enabled   = true
  stream_view_type = "NEW_IMAGE"
}

resource "aws_dynamodb_table_item" "settings" {
  item = jsonencode({ id = { S = "settings" }, currency = { S = "krona" } })
}

resource "aws_backup_vault" "main" {
  tags = { Kept = "for a year" }
}
