variable "password" {
  default   = "first"
  sensitive = true
}

resource "terraform_data" "was_plain" {
  input = { password = "imported", size = 1 }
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
  input = "plain"
  lifecycle {
    ignore_changes = all
  }
}

resource "null_resource" "keyed" {
  triggers = { password = var.password }
  lifecycle {
    ignore_changes = [triggers["password"]]
  }
}
