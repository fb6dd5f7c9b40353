resource "restapi_object" "b" {
  path = "/things"
  data = jsonencode({ id = "kept" })
}
import {
  to = restapi_object.b
  id = "/things/absent"
}
