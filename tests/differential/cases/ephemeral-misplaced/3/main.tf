ephemeral "random_password" "a" {
  length = 8
  lifecycle {
    create_before_destroy = true
  }
}
