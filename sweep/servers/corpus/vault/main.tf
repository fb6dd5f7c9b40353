resource "vault_policy" "readers" {
  name   = "readers"
  policy = "path \"secret/data/${local.release}\" { capabilities = [\"read\"] }"
}

resource "vault_mount" "teamstore" {
  path        = "teamstore"
  type        = "kv"
  options     = { version = "2" }
  description = local.release
}

resource "vault_auth_backend" "people" {
  type = "userpass"
  path = "people"
  tune {
    max_lease_ttl      = "${local.ttl}s"
    listing_visibility = "unauth"
  }
}

resource "vault_kv_secret_v2" "payments" {
  mount     = "secret"
  name      = "payments"
  data_json = jsonencode({ password = local.release })
}

resource "vault_kv_secret" "mailer" {
  path      = "${vault_mount.given["legacy"].path}/mailer"
  data_json = jsonencode({ password = local.release })
}

resource "vault_generic_secret" "licence" {
  path      = "${vault_mount.given["legacy"].path}/licence"
  data_json = jsonencode({ key = local.release })
}

resource "vault_approle_auth_backend_role" "builder" {
  backend        = vault_auth_backend.approle.path
  role_name      = "builder"
  token_policies = [local.release]
}

resource "vault_approle_auth_backend_role_secret_id" "pipeline" {
  backend   = vault_auth_backend.approle.path
  role_name = vault_approle_auth_backend_role.pipeline.role_name
}

resource "vault_kubernetes_auth_backend_role" "checkout" {
  backend                          = vault_auth_backend.kubernetes.path
  role_name                        = "checkout"
  bound_service_account_names      = ["web"]
  bound_service_account_namespaces = ["shop"]
  token_policies                   = [local.release]
}

resource "vault_token" "monitoring" {
  display_name = "monitoring"
  policies     = ["default"]
  no_parent    = true
  ttl          = "24h"
}

resource "vault_token_auth_backend_role" "batchjobs" {
  role_name        = "batchjobs"
  allowed_policies = [local.release]
}

# The provider panics in a second create of a named entity, which would end the other victims' calls too.
resource "vault_identity_entity" "nameless" {
  metadata = { kind = "nameless" }
  policies = [local.release]
}

resource "vault_identity_entity_alias" "robot" {
  name            = "robot"
  canonical_id    = vault_identity_entity.owner.id
  mount_accessor  = vault_auth_backend.approle.accessor
  custom_metadata = { release = local.release }
}

resource "vault_identity_group" "operators" {
  name     = "operators"
  policies = [local.release]
}

resource "vault_transit_secret_backend_key" "cardnumbers" {
  backend            = vault_mount.given["transit"].path
  name               = "cardnumbers"
  deletion_allowed   = true
  auto_rotate_period = local.ttl
}

resource "vault_pki_secret_backend_role" "intranet" {
  backend         = vault_mount.given["issuing"].path
  name            = "intranet"
  allowed_domains = ["${local.release}.test"]
}

resource "vault_pki_secret_backend_root_cert" "rootca" {
  backend     = vault_mount.given["rootca"].path
  type        = "internal"
  common_name = "Root"
  key_type    = "ec"
  key_bits    = 256
  ttl         = "240h"
}

resource "vault_password_policy" "strong" {
  name   = "strong"
  policy = "length = 20\nrule \"charset\" { charset = \"${local.release}0123456789\" }"
}

resource "vault_jwt_auth_backend" "workflows" {
  path         = "workflows"
  bound_issuer = local.release
  jwt_validation_pubkeys = [trimspace(<<-PEM
    -----BEGIN PUBLIC KEY-----
    MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEdoFVlccMkfoCMlctd6xJ/2bCsxhX
    m0293I9o9Vkpweg4KaSuzcAeFLCwWRwL4F2KjkaSjXadlQ85G1WR9+rUyQ==
    -----END PUBLIC KEY-----
  PEM
  )]
}

resource "vault_ssh_secret_backend_ca" "bastion" {
  backend              = vault_mount.given["bastion"].path
  generate_signing_key = true
  key_type             = "ed25519"
}

resource "vault_pki_secret_backend_key" "sparekey" {
  backend  = vault_mount.given["issuing"].path
  type     = "internal"
  key_name = "sparekey"
  key_type = "ec"
  key_bits = 256
}
