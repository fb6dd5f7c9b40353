removed {
  from = module.whole
  lifecycle {
    destroy = false
  }
}
module "part" {
  source = "./part"
}
removed {
  from = module.part.terraform_data.b
  lifecycle {
    destroy = false
  }
}
