resource "vault_auth_backend" "approle" {
  type = "approle"
}

resource "vault_auth_backend" "kubernetes" {
  type = "kubernetes"
}

resource "vault_approle_auth_backend_role" "pipeline" {
  backend   = vault_auth_backend.approle.path
  role_name = "pipeline"
}

resource "vault_mount" "given" {
  for_each = { transit = "transit", legacy = "kv", issuing = "pki", rootca = "pki", bastion = "ssh" }
  path     = each.key
  type     = each.value
}

resource "vault_identity_entity" "owner" {
  name = "owner"
}
