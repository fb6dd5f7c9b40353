resource "aws_db_subnet_group" "main" {
  description = "Where the databases live"
}

resource "aws_db_parameter_group" "postgres" {
  tags = { Tuned = "by the book" }
}
