variable "db" {
  type = map(string)
}

variable "mixed" {
  type = object({ open = string, secret = string, more = optional(list(string), []) })
}

resource "terraform_data" "a" {
  input = [var.db, var.mixed]
}

output "open" {
  value = var.mixed.open
}
