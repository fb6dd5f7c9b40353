variable "names" {
  default = ["a", "b"]
}

resource "terraform_data" "each" {
  for_each = toset(var.names)
  input    = each.key
  lifecycle {
    precondition {
      condition     = each.key != ""
      error_message = "Empty."
    }
    postcondition {
      condition     = self.output != "bad"
      error_message = "Bad."
    }
  }
}

resource "terraform_data" "other" {}

module "child" {
  source = "./child"
  count  = 2
  id     = terraform_data.other.id
}

output "count" {
  value = length(var.names)
  precondition {
    condition     = length(terraform_data.each) < 9
    error_message = "Too many."
  }
}
