mock_provider "tls" {}

run "a" {
  command = plan
}
