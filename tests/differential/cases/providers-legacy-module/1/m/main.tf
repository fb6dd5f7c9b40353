provider "null" {
  version = "~> 3.0"
}

resource "null_resource" "a" {
  triggers = { a = "${path.module}" }
}
