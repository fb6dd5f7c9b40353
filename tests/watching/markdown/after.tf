resource "time_static" "keyed" {
  rfc3339  = "2020-01-01T00:00:00Z"
  triggers = { image = terraform_data.added.id }
}

resource "time_static" "secret" {
  rfc3339  = "2020-01-01T00:00:00Z"
  triggers = sensitive({ hidden-key = "hidden-two" })
}

resource "time_static" "dated" {
  rfc3339 = "2021-01-01T00:00:00Z"
  lifecycle { create_before_destroy = true }
}

resource "time_static" "tainted" {
  rfc3339 = "2020-01-01T00:00:00Z"
}

resource "time_static" "new" {
  rfc3339 = "2020-01-01T00:00:00Z"
}

moved {
  from = time_static.old
  to   = time_static.new
}

resource "time_offset" "updated" {
  base_rfc3339 = "2020-01-01T00:00:00Z"
  offset_days  = 2
}

resource "terraform_data" "added" {}

output "token" {
  value     = "hidden-three"
  sensitive = true
}
