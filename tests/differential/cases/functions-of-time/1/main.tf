resource "terraform_data" "a" {
  input            = length(timestamp())
  triggers_replace = length(uuid())
}

resource "terraform_data" "b" {
  input = length(plantimestamp())
}
