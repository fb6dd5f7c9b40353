resource "time_static" "start" {
  rfc3339 = "2024-02-29T00:00:00Z"
}

resource "time_offset" "later" {
  base_rfc3339 = time_static.start.rfc3339
  offset_days  = 2
}

resource "terraform_data" "follower" {
  triggers_replace = time_offset.later.rfc3339
}

output "day" {
  value = formatdate("DD MMM YYYY", time_offset.later.rfc3339)
}
