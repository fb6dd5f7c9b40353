module "m" {
  source = "./modules/with space/"
}

output "root" {
  value = [path.module, path.root, basename(path.cwd), terraform.workspace, basename(abspath(path.root))]
}

output "inner" {
  value = module.m
}
