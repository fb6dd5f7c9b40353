removed {
  from = restapi_object.a
  lifecycle {
    destroy = false
  }
}
