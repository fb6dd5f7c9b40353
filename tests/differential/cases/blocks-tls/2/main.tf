resource "tls_private_key" "k" {
  algorithm = "ED25519"
}

resource "tls_cert_request" "r" {
  private_key_pem = tls_private_key.k.private_key_pem
  dns_names       = ["a.test", "b.test"]
  subject {
    common_name    = "c.test"
    street_address = ["1 Road"]
  }
}

output "subject" {
  value = tls_cert_request.r.subject
}

output "public" {
  value = tls_private_key.k.public_key_openssh
}
