resource "terraform_data" "a" {
  input = { map = sensitive({ a = 2 }), list = sensitive([1, 2]), set = toset([sensitive("x"), "y"]), empty = sensitive(null) }
}

resource "null_resource" "b" {
  triggers = sensitive({ k = "w" })
}
