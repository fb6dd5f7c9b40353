variable "count_of" {
  default = 2
}

resource "random_integer" "a" {
  min = 1
  max = 9
}

module "m" {
  source = "./m"
  count  = var.count_of
}

output "result" {
  value = random_integer.a.result
}
