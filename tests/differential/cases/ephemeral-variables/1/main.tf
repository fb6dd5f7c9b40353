variable "token" {
  type      = string
  ephemeral = true
  validation {
    condition     = length(var.token) > 3
    error_message = "Short."
  }
}

variable "optional" {
  default   = "fallback"
  ephemeral = true
}

module "child" {
  source = "./child"
  token  = "${var.token}-${var.optional}"
}

resource "terraform_data" "a" {
  input = ephemeralasnull({ kept = 1, token = module.child.header, applying = terraform.applying })
  lifecycle {
    precondition {
      condition     = startswith(module.child.header, "Bearer ")
      error_message = "No header."
    }
  }
}
