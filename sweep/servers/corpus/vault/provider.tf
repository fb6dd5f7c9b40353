provider "vault" {
  address = var.endpoint
  token   = "sweep"
}
