variable "values" {
  default = { a = 1, b = 2 }
}

resource "terraform_data" "source" {
  for_each = var.values
  input    = each.value
}

resource "terraform_data" "own" {
  for_each = var.values
  lifecycle {
    replace_triggered_by = [terraform_data.source[each.key]]
  }
}

resource "terraform_data" "any" {
  lifecycle {
    replace_triggered_by = [terraform_data.source]
  }
}
