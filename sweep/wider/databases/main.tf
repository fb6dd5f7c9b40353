data "aws_subnet" "default" {
  for_each          = toset(["us-east-1a", "us-east-1b"])
  availability_zone = each.key
  default_for_az    = true
}

locals {
  subnets = [for subnet in data.aws_subnet.default : subnet.id]
}

resource "aws_db_subnet_group" "main" {
  name       = "databases-subnets"
  subnet_ids = local.subnets
}

resource "aws_db_parameter_group" "postgres" {
  name   = "databases-postgres"
  family = "postgres16"
}

resource "aws_rds_cluster_parameter_group" "aurora" {
  name   = "databases-aurora"
  family = "aurora-postgresql16"
}

resource "aws_db_option_group" "mysql" {
  name                 = "databases-options"
  engine_name          = "mysql"
  major_engine_version = "8.0"
}

resource "aws_elasticache_subnet_group" "cache" {
  name       = "databases-cache"
  subnet_ids = local.subnets
}

resource "aws_redshift_subnet_group" "warehouse" {
  name       = "databases-warehouse"
  subnet_ids = local.subnets
}
