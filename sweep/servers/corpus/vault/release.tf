locals {
  release = "spring"
  ttl     = 3600
}
