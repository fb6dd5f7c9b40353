variable "name" {
  default = "x"
}

variable "list" {
  type    = list(any)
  default = ["a", "b"]
}

resource "null_resource" "a" {
  count    = length(var.list)
  triggers = { name = "${var.name}-${element(var.list, count.index)}" }
}

resource "null_resource" "b" {
  depends_on = ["null_resource.a"]
  provider   = "null"
  triggers   = { first = "${null_resource.a.0.id}", all = "${join(",", null_resource.a.*.id)}" }
}
