resource "terraform_data" "b" {
  input = "alone"
}

resource "terraform_data" "c" {
  triggers_replace = "alone"
}
