resource "terraform_data" "wrong" {
  lifecycle {
    replace_triggered_by = [terraform_data.source.no_such_attribute]
  }
}
