resource "aws_glue_catalog_database" "lake" {
  description = "All that was ever clicked"
}

resource "aws_glue_catalog_table" "clicks" {
  description = "One row for each click"
}

resource "aws_kinesis_firehose_delivery_stream" "clicks" {
  tags = { Feeds = "the lake" }
}
