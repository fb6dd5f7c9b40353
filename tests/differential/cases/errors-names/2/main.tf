output "a" {}
variable "b" {
  type = string
}

variable "c" {
  type = strin
}

variable "d" {
  default = var.b
}
