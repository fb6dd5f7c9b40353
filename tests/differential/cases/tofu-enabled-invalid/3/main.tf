resource "terraform_data" "a" {
  lifecycle {
    enabled = null
  }
}

resource "terraform_data" "b" {
  lifecycle {
    enabled = sensitive(true)
  }
}

resource "terraform_data" "c" {
  lifecycle {
    enabled = 1
  }
}
