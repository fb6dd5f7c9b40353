variable "size" {
  default = 1
}

resource "terraform_data" "a" {
  input = var.size
}

check "size" {
  assert {
    condition     = var.size < 3
    error_message = "Too large: ${var.size}."
  }
  assert {
    condition     = terraform_data.a.output < 2
    error_message = "  Came out too large.\n"
  }
}

module "child" {
  source   = "./child"
  for_each = { a = 1, b = var.size }
  size     = each.value
}

module "none" {
  source = "./child"
  count  = 0
  size   = 1
}
