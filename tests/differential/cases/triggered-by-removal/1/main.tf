variable "size" {
  default = 2
}

resource "terraform_data" "source" {
  count = var.size
}
resource "terraform_data" "any" {
  lifecycle {
    replace_triggered_by = [terraform_data.source]
  }
}
resource "terraform_data" "second" {
  lifecycle {
    replace_triggered_by = [terraform_data.source[1]]
  }
}
