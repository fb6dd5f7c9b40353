provider "null" {
  alias = "peer"
}

resource "null_resource" "a" {
  provider = null.peer
}

resource "null_resource" "b" {}
