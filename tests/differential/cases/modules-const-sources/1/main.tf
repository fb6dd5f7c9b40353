terraform {
  language = TF2021
}

variable "kind" {
  type  = string
  const = true
  validation {
    condition     = contains(["A", "B"], var.kind)
    error_message = "There is no kind ${var.kind}."
  }
}

locals {
  kind = lower(var.kind)
}

module "direct" {
  source = "${path.module}/${local.kind}"
}

module "outer" {
  source = "./outer"
  _ {
    inner = local.kind
  }
}

output "typed" {
  type  = object({ kinds = set(string), size = optional(number, 3) })
  value = { kinds = [module.direct.kind, module.outer.kind, 1], dropped = true }
}
