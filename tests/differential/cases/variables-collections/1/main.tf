variable "zones" {
  type    = list(string)
  default = ["b", 1, true]
}

variable "ports" {
  type    = set(number)
  default = [443, "80", 443]
}

variable "tags" {
  type    = map(string)
  default = { Name = "x", "cost centre" = 7 }
}

variable "pair" {
  type    = tuple([string, number])
  default = [1, "2"]
}

variable "anything" {
  type    = map(any)
  default = { a = 1, b = "two" }
}

resource "terraform_data" "a" {
  input = { zones = var.zones, ports = var.ports, tags = var.tags, pair = var.pair, anything = var.anything }
}

output "zones" {
  value = var.zones
}

output "ports" {
  value = var.ports
}

output "tags" {
  value = var.tags
}
