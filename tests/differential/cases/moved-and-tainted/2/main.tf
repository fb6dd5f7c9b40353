resource "terraform_data" "b" {
  triggers_replace = 1
  lifecycle {
    create_before_destroy = true
  }
}

moved {
  from = terraform_data.a
  to   = terraform_data.b
}
