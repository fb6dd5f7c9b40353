resource "terraform_data" "source" {}

resource "terraform_data" "a" {
  lifecycle {
    enabled = terraform_data.source.id == "x"
  }
}
