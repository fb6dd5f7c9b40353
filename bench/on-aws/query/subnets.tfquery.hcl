list "aws_subnet" "all" {
  provider = aws
  limit    = 5000
}
