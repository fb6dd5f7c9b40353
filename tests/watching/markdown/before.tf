resource "time_static" "keyed" {
  rfc3339  = "2020-01-01T00:00:00Z"
  triggers = { image = "v1" }
}

resource "time_static" "secret" {
  rfc3339  = "2020-01-01T00:00:00Z"
  triggers = sensitive({ hidden-key = "hidden-one" })
}

resource "time_static" "dated" {
  rfc3339 = "2020-01-01T00:00:00Z"
}

resource "time_static" "tainted" {
  rfc3339 = "2020-01-01T00:00:00Z"
}

resource "time_static" "gone" {
  rfc3339 = "2020-01-01T00:00:00Z"
}

resource "time_static" "old" {
  rfc3339 = "2020-01-01T00:00:00Z"
}

resource "time_offset" "updated" {
  base_rfc3339 = "2020-01-01T00:00:00Z"
  offset_days  = 1
}
