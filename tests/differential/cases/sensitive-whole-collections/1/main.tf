resource "terraform_data" "a" {
  input = { map = sensitive({ a = 1 }), list = sensitive([1, 2]), set = toset([sensitive("x"), "y"]), empty = sensitive(null) }
}

resource "null_resource" "b" {
  triggers = sensitive({ k = "v" })
}
