terraform {
  required_providers {
    terraform = { source = "terraform.io/builtin/terraform" }
  }
}

locals {
  sample = {
    name      = "a \"b\" $${c} %%{d}\n\té"
    long_name = [1, 2.5, null, { a = true, bb = [] }, {}]
    nested    = { "not an identifier" = toset(["b", "a"]), x = { y = { z = -1 } }, zz = 1e30 }
    z         = null
  }
}

resource "terraform_data" "late" {}

output "all" {
  value = {
    tfvars  = provider::terraform::encode_tfvars(local.sample)
    expr    = [for it in [local.sample, "a", [], [[{ a = 1 }]], 3] : provider::terraform::encode_expr(it)]
    decoded = provider::terraform::decode_tfvars("a = 1 + 1\nb = { c = [\"d\"] }\n")
    empty   = [length(provider::terraform::encode_tfvars({})), provider::terraform::decode_tfvars("")]
    unknown = length(provider::terraform::encode_expr([terraform_data.late.id]))
    fails = [
      can(provider::terraform::encode_tfvars({ "a b" = 1 })),
      can(provider::terraform::encode_tfvars([1])),
      can(provider::terraform::encode_tfvars(null)),
      can(provider::terraform::encode_expr(null)),
      can(provider::terraform::decode_tfvars("a = var.b")),
      can(provider::terraform::decode_tfvars("a = upper(\"b\")")),
      can(provider::terraform::decode_tfvars("a {}")),
    ]
  }
}
