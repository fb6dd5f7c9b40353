mock_data "tls_certificate" {
  defaults = { id = "shared" }
}

mock_resource "tls_self_signed_cert" {
  defaults = { id = "shared" }
}
