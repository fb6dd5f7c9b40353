provider "random" {
  alias = "one"
}

resource "random_id" "a" {
  for_each    = toset(["x", "y"])
  provider    = random.one
  byte_length = 16
}
