resource "restapi_object" "a" {
  path = "/things"
  data = jsonencode({ id = "kept" })
}
