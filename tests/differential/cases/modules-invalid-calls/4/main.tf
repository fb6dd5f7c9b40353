module "m" {
  source = "./absent"
}
