variable "revisions" {
  default = [1, 2, 1]
}

resource "terraform_data" "source" {
  count = length(var.revisions)
  input = { revision = var.revisions[count.index], other = length(var.revisions) }
}

resource "terraform_data" "user" {
  count = 2
  lifecycle {
    replace_triggered_by = [terraform_data.source[count.index].input.revision]
  }
}
