# The provider locks the roles that it changes, so no two victims share one.
resource "postgresql_role" "given" {
  for_each = toset(["analyst", "migrator", "viewer", "intern", "staff", "remoteuser"])
  name     = each.key
  lifecycle { ignore_changes = [roles] }
}

resource "postgresql_schema" "sales" {
  name = "sales"
}

resource "postgresql_extension" "wrapper" {
  name = "postgres_fdw"
}

resource "postgresql_server" "archive" {
  server_name = "archive"
  fdw_name    = postgresql_extension.wrapper.name
}
