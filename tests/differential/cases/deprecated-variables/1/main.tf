variable "old" {
  default    = null
  deprecated = "Use new."
}

module "child" {
  source = "./child"
  old    = var.old
}

resource "terraform_data" "a" {}
