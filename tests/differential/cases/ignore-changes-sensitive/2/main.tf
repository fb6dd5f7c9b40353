variable "password" {
  default   = "first"
  sensitive = true
}

resource "terraform_data" "was_plain" {
  input = { password = var.password, size = 1 }
  lifecycle {
    ignore_changes = [input.password]
  }
}

resource "terraform_data" "stays_secret" {
  input = { password = var.password, size = 1 }
  lifecycle {
    ignore_changes = [input.password]
  }
}

resource "terraform_data" "all" {
  input = var.password
  lifecycle {
    ignore_changes = all
  }
}

resource "null_resource" "keyed" {
  triggers = { password = "open" }
  lifecycle {
    ignore_changes = [triggers["password"]]
  }
}
