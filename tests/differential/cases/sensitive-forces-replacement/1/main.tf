resource "terraform_data" "a" {
  triggers_replace = sensitive("a")
}

resource "terraform_data" "b" {
  triggers_replace = { k = sensitive("a") }
}

resource "null_resource" "c" {
  triggers = { k = sensitive("a"), l = "b" }
}
