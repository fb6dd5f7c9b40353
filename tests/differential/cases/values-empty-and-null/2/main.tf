resource "null_resource" "a" {}
resource "null_resource" "b" {
  triggers = { a = "", b = null }
}

resource "null_resource" "c" {
  triggers = {}
}
