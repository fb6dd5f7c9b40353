terraform {
  required_version = ">= 0.12.6"
  required_providers {
    null = ">= 2.1"
  }
}

provider "random" {
  version = ">= 2.0"
  alias   = "old"
}

variable "names" {
  type    = list
  default = ["a", "b"]
}

variable "tags" {
  type    = map
  default = {}
}

resource null_resource "bare" {
  count    = "${length(var.names) > 0 ? "2" : 0}"
  triggers = "${merge(var.tags, { "Name" : var.names[count.index], })}"

  lifecycle {
    create_before_destroy = "true"
    ignore_changes        = ["triggers"]
  }
}

resource "random_integer" "a" {
  provider = "random.old"
  min      = "1"
  max      = 1
}

module "m" {
  source    = "./m"
  providers = { "random" = "random.old" }
}

output "all" {
  sensitive = "false"
  value = [
    concat(null_resource.bare.*.triggers.Name, [""])[0],
    element(null_resource.bare[*].triggers, 3)["Name"],
    lookup(var.tags, "absent", random_integer.a.result),
    "${var.names.1}",
    terraform.workspace,
  ]
}
