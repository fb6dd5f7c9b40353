provider "random" {
  alias    = "many"
  for_each = toset(["x"])
}

provider "random" {
  alias = "one"
}
