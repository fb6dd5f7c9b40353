module "leaf" {
  source = "./leaf"
}
