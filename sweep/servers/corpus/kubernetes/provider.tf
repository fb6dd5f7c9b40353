# The proxy adds TLS and the token.
provider "kubernetes" {
  host = var.endpoint
}
