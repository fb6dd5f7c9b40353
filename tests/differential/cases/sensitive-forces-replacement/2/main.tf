resource "terraform_data" "a" {
  triggers_replace = sensitive("z")
}

resource "terraform_data" "b" {
  triggers_replace = { k = sensitive("z") }
}

resource "null_resource" "c" {
  triggers = { k = sensitive("z"), l = "b" }
}
