resource "null_resource" "a" {
  triggers = {}
}

resource "null_resource" "b" {
  triggers = { a = null, b = "" }
}

resource "null_resource" "c" {
  triggers = null
}
