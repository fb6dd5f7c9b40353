resource "restapi_object" "a" {
  path = "/things"
  data = jsonencode({ id = "old" })
  lifecycle {
    create_before_destroy = true
  }
}
