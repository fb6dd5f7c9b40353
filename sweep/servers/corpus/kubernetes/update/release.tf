locals {
  release = "autumn"
}
