resource "aws_cognito_user_pool_client" "web" {
  callback_urls = ["https://shop.example.com/back"]
}

resource "aws_cognito_user_group" "staff" {
  description = "They work here"
}
