locals {
  release = "autumn"
  ttl     = 7777
}
