variable "services" {
  type = map(object({
    port = optional(number, 80)
    note = optional(string)
    health = optional(object({
      path  = optional(string, "/")
      codes = optional(set(number), [200])
    }), {})
    rules = optional(list(object({
      cidr  = string
      allow = optional(bool, true)
    })), [])
  }))
}

resource "terraform_data" "service" {
  for_each = var.services
  input    = each.value
}

output "services" {
  value = var.services
}
