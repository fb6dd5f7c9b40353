resource "terraform_data" "a" {
  input = "x"
}

locals {
  secret = sensitive(terraform_data.a.id)
}

resource "terraform_data" "b" {
  input = { joined = "${local.secret}!", chosen = local.secret == "" ? 1 : 2, listed = [for c in [local.secret] : c], merged = merge({ a = 1 }, { b = local.secret }), open = nonsensitive(local.secret) }
}

output "is" {
  value = [issensitive(terraform_data.b.input.joined), issensitive(terraform_data.b.input.merged)]
}
