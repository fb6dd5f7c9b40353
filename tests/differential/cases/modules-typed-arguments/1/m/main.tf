variable "settings" {
  type = object({ id = string, ports = set(number), zone = optional(string, "a") })
}

variable "tags" {
  type = map(string)
}

variable "names" {
  type = list(string)
}

resource "terraform_data" "port" {
  for_each = toset([for port in var.settings.ports : tostring(port)])
}

resource "terraform_data" "tag" {
  for_each = var.tags
  input    = each.value
}

resource "terraform_data" "name" {
  count = length(var.names)
  input = var.settings.zone
}

output "settings" {
  value = var.settings
}
