mock_provider "tls" {
  mock_resource "tls_self_signed_cert" {
    defaults = { cert_pem = 5, validity_period_hours = 9, unheard_of = 1, key_algorithm = upper("k") }
  }
  mock_data "tls_certificate" {
    defaults = { certificates = [{ issuer = "i" }] }
  }
}

mock_provider "random" {}
provider "random" { alias = "other" }

run "plan" {
  command = plan

  assert {
    condition     = data.tls_certificate.d.certificates[0].issuer == "i"
    error_message = "It does not hold."
  }

  assert {
    condition     = length(data.tls_certificate.d.certificates[0].subject) == 8
    error_message = "It does not hold."
  }
}

run "apply" {
  assert {
    condition     = tls_self_signed_cert.c.cert_pem == "5" && tls_self_signed_cert.c.key_algorithm == "K"
    error_message = "It does not hold."
  }

  assert {
    condition     = tls_self_signed_cert.c.validity_period_hours == 1 && !tls_self_signed_cert.c.is_ca_certificate
    error_message = "It does not hold."
  }

  assert {
    condition     = random_pet.own[0].length == 0 && random_pet.own[0].id != random_pet.own[1].id
    error_message = "It does not hold."
  }

  assert {
    condition     = random_pet.other.length == 2
    error_message = "It does not hold."
  }
}

run "update" {
  command = plan

  variables {
    hours = 2
  }

  assert {
    condition     = tls_self_signed_cert.c.cert_pem == "5"
    error_message = "It does not hold."
  }
}

run "new" {
  command   = plan
  state_key = "new"

  assert {
    condition     = tls_self_signed_cert.c.cert_pem == "5"
    error_message = "It does not hold."
  }
}
