resource "restapi_object" "a" {
  path = "/things"
  data = jsonencode({ id = "new" })
  lifecycle {
    create_before_destroy = true
  }
}
resource "restapi_object" "user" {
  path = "/things"
  data = jsonencode({ id = "of-${restapi_object.a.id}", refuse = true })
}
