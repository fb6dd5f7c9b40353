resource "postgresql_role" "webapp" {
  name             = "webapp"
  login            = true
  password         = "swordfish"
  connection_limit = 10
  search_path      = ["sales"]
}

resource "postgresql_database" "orders" {
  name             = "orders"
  connection_limit = 10
}

resource "postgresql_schema" "billing" {
  name = "billing"
}

resource "postgresql_extension" "citext" {
  name    = "citext"
  version = "1.6"
}

resource "postgresql_grant" "analyst" {
  database    = "postgres"
  schema      = postgresql_schema.sales.name
  role        = postgresql_role.given["analyst"].name
  object_type = "schema"
  privileges  = ["USAGE"]
}

resource "postgresql_default_privileges" "viewer" {
  database    = "postgres"
  schema      = postgresql_schema.sales.name
  owner       = postgresql_role.given["migrator"].name
  role        = postgresql_role.given["viewer"].name
  object_type = "table"
  privileges  = ["SELECT"]
}

resource "postgresql_grant_role" "intern" {
  role       = postgresql_role.given["intern"].name
  grant_role = postgresql_role.given["staff"].name
}

resource "postgresql_function" "increment" {
  name     = "increment"
  returns  = "integer"
  language = "plpgsql"
  body     = "BEGIN RETURN i + 1; END;"
  arg {
    name = "i"
    type = "integer"
  }
}

resource "postgresql_publication" "changefeed" {
  name          = "changefeed"
  publish_param = ["insert"]
}

resource "postgresql_physical_replication_slot" "standby" {
  name = "standby"
}

resource "postgresql_server" "warehouse" {
  server_name = "warehouse"
  fdw_name    = postgresql_extension.wrapper.name
  options     = { dbname = "spring" }
}

resource "postgresql_user_mapping" "remoteuser" {
  server_name = postgresql_server.archive.server_name
  user_name   = postgresql_role.given["remoteuser"].name
  options     = { user = "spring" }
}
