variable "name" {
  type    = string
  default = 12
}

variable "size" {
  type    = number
  default = "3.50"
}

variable "on" {
  type    = bool
  default = "true"
}

variable "untyped" {
  default = [1, "a", { b = null }]
}

resource "terraform_data" "a" {
  input = [var.name, var.size, var.on, var.untyped]
}

output "all" {
  value = terraform_data.a.output
}
