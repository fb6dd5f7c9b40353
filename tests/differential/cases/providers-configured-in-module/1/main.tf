variable "server" {}
module "m" {
  source = "./m"
  server = var.server
}
