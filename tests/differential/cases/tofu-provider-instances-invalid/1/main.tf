provider "random" {
  for_each = toset(["x"])
}
