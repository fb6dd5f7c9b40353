resource "null_resource" "a" {
  count    = 2
  triggers = { k = "v" }
}
resource "null_resource" "bare" {}
