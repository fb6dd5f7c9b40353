resource "kubernetes_namespace_v1" "shop" {
  metadata { name = "shop" }
}

locals {
  namespace = kubernetes_namespace_v1.shop.metadata[0].name
}

resource "kubernetes_config_map_v1" "shared" {
  for_each = toset(["first", "second"])
  metadata {
    name      = each.key
    namespace = local.namespace
  }
  lifecycle { ignore_changes = [data, metadata[0].labels] }
}
