variable "least" {
  type    = number
  default = 1
}

variable "most" {
  type    = number
  default = 3
  validation {
    condition     = var.most >= var.least && var.most <= local.limit
    error_message = "Out of range."
  }
}

locals {
  limit = 10
}

output "most" {
  value = var.most
}
