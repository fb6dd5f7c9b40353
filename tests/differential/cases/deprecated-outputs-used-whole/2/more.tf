locals {
  all = module.child
}

output "picked" {
  value = local.all[0].new
}
