resource "postgresql_role" "webapp" {
  connection_limit = 77
}

resource "postgresql_database" "orders" {
  connection_limit = 77
}

resource "postgresql_schema" "billing" {
  owner = postgresql_role.given["staff"].name
}

resource "postgresql_extension" "citext" {
  version = "1.7"
}

resource "postgresql_grant" "analyst" {
  privileges = ["USAGE", "CREATE"]
}

resource "postgresql_default_privileges" "viewer" {
  privileges = ["SELECT", "INSERT"]
}

resource "postgresql_function" "increment" {
  body = "BEGIN RETURN i + 77; END;"
}

resource "postgresql_publication" "changefeed" {
  publish_param = ["insert", "update"]
}

resource "postgresql_server" "warehouse" {
  options = { dbname = "autumn" }
}

resource "postgresql_user_mapping" "remoteuser" {
  options = { user = "autumn" }
}
