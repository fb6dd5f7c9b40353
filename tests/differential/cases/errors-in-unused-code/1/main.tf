variable "on" {
  default = false
}

resource "terraform_data" "a" {
  count = var.on ? 1 : 0
  input = var.on ? 1 : tonumber("x${count.index}")
}

module "m" {
  source = "./m"
  count  = 0
  list   = []
}
