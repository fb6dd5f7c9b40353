variable "a" {}
variable "b" {
  type = string
}

variable "c" {
  type = string
}

variable "d" {
  type = list(string)
}

variable "e" {
  type = any
}

variable "f" {
  type = number
}

variable "g" {
  type = bool
}

output "all" {
  value = [var.a, var.b, var.c, var.d, var.e, var.f, var.g]
}
