mock_provider "tls" {
  mock_data "tls_certificate" {
    defaults = { certificates = "many" }
  }
}
mock_provider "random" { alias = "other" }

run "a" {
  command = plan
}
