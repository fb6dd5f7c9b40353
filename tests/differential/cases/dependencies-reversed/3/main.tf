resource "terraform_data" "a" {
  triggers_replace = 2
  depends_on       = [terraform_data.b]
}

resource "terraform_data" "b" {
  triggers_replace = 2
}
