variable "token" {
  type      = string
  default   = "hunter2"
  ephemeral = true
}

resource "terraform_data" "argument" {
  input = { nested = [upper(var.token)] }
}

data "local_file" "argument" {
  filename = var.token
}

resource "terraform_data" "counted" {
  count = length(var.token)
}

resource "terraform_data" "keyed" {
  for_each = toset([var.token])
}

module "child" {
  source = "./child"
  plain  = var.token
}

output "plain" {
  value = var.token
}
