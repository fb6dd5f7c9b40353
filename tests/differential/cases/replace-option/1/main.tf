resource "terraform_data" "a" {
  count = 2
  input = count.index
}

resource "terraform_data" "b" {
  input = terraform_data.a[1].id
  lifecycle {
    create_before_destroy = true
  }
}
