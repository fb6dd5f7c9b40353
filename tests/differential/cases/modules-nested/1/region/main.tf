variable "name" {}
variable "size" {}
module "node" {
  source = "../node"
  count  = var.size
  label  = "${var.name}-${count.index}"
}

output "ids" {
  value = module.node[*].id
}
