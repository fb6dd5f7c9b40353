variable "names" {
  default   = ["a"]
  sensitive = true
}

resource "terraform_data" "counted" {
  count = length(var.names)
}

resource "terraform_data" "values" {
  for_each = { a = var.names[0], b = "plain" }
  input    = each.value
}

resource "terraform_data" "keys" {
  for_each = toset(var.names)
}
