resource "aws_cognito_user_pool" "customers" {
  name = "identity-customers"
}

resource "aws_cognito_user_pool_client" "web" {
  name            = "identity-web"
  user_pool_id    = aws_cognito_user_pool.customers.id
  generate_secret = true
}

resource "aws_cognito_user_pool_domain" "login" {
  domain       = "identity-login"
  user_pool_id = aws_cognito_user_pool.customers.id
}

resource "aws_cognito_user_group" "staff" {
  name         = "identity-staff"
  user_pool_id = aws_cognito_user_pool.customers.id
}

resource "aws_cognito_resource_server" "shop" {
  identifier   = "https://shop.example.com"
  name         = "identity-shop"
  user_pool_id = aws_cognito_user_pool.customers.id
}

resource "aws_cognito_identity_pool" "guests" {
  identity_pool_name               = "identity guests"
  allow_unauthenticated_identities = true
}
