variable "inner" {
  const = true
}

module "inner" {
  source = "../${var.inner}"
}

output "kind" {
  type  = string
  value = module.inner.kind
}
