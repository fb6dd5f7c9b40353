provider "random" {}

resource "random_integer" "a" {
  min = 2
  max = 2
}
