variable "a" {
  default  = "root"
  nullable = false
}

variable "b" {
  default = "root"
}

module "m" {
  source = "./m"
  strict = null
  loose  = null
}

output "all" {
  value = [var.a, var.b, module.m]
}
