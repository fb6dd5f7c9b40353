resource "restapi_object" "b" {
  count = 1
  path  = "/things"
  data  = jsonencode({ id = "new" })
}
moved {
  from = restapi_object.a
  to   = restapi_object.b[0]
}
resource "terraform_data" "watcher" {
  lifecycle {
    replace_triggered_by = [restapi_object.b]
  }
}
