variable "kind" {}

module "a" {
  source = "./${tofu.workspace == "default" ? var.kind : "other"}"
}

resource "terraform_data" "a" {
  input = "base"
}
