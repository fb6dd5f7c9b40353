variable "db" {
  type      = object({ user = string, password = optional(string, "p") })
  default   = { user = "u" }
  sensitive = true
}

module "m" {
  source = "./m"
  db     = var.db
  mixed  = { open = "o", secret = var.db.password }
}

output "open" {
  value = module.m.open
}
