locals {
  role = "arn:aws:iam::123456789012:role/analytics"
}

resource "aws_glue_catalog_database" "lake" {
  name = "analytics_lake"
}

resource "aws_glue_catalog_table" "clicks" {
  name          = "analytics_clicks"
  database_name = aws_glue_catalog_database.lake.name
  table_type    = "EXTERNAL_TABLE"

  storage_descriptor {
    location = "s3://analytics-lake/clicks/"

    columns {
      name = "page"
      type = "string"
    }
  }
}

resource "aws_glue_job" "compact" {
  name            = "analytics-compact"
  role_arn        = local.role
  execution_class = "STANDARD"

  command {
    script_location = "s3://analytics-lake/compact.py"
  }
}

resource "aws_glue_crawler" "lake" {
  name          = "analytics-crawler"
  role          = "analytics"
  database_name = aws_glue_catalog_database.lake.name

  s3_target {
    path = "s3://analytics-lake/raw/"
  }
}

resource "aws_glue_registry" "events" {
  registry_name = "analytics-events"
}

resource "aws_athena_named_query" "popular" {
  name     = "analytics-popular"
  database = "analytics_lake"
  query    = "SELECT page FROM analytics_clicks"
}

resource "aws_kinesis_firehose_delivery_stream" "clicks" {
  name        = "analytics-clicks"
  destination = "extended_s3"

  extended_s3_configuration {
    role_arn   = local.role
    bucket_arn = "arn:aws:s3:::analytics-lake"
  }
}
