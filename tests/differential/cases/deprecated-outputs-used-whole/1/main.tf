module "child" {
  source = "./child"
  count  = 2
}

output "new" {
  value = module.child[*].new
}
