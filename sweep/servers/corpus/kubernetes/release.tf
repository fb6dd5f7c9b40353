locals {
  release = "spring"
}
