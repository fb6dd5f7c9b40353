provider "postgresql" {
  host            = "127.0.0.1"
  port            = regex("\\d+$", var.endpoint)
  username        = "postgres"
  sslmode         = "disable"
  max_connections = 50
}
