mock_provider "tls" {
  source = "./data"
  mock_data "tls_certificate" {
    defaults = { id = "own" }
  }
}

mock_provider "random" {
  alias           = "other"
  override_during = plan

  override_resource {
    target = random_pet.other
    values = { id = "provider", separator = "-" }
  }
}

override_resource {
  target = random_pet.own
  values = { id = "file" }
}

override_module {
  target  = module.m["a"]
  outputs = { id = "module" }
}

run "plan" {
  command = plan

  assert {
    condition     = random_pet.other.id == "provider" && data.tls_certificate.d.id == "own"
    error_message = "It does not hold."
  }

  assert {
    condition     = module.m["a"].id == "module" && module.m["a"].fixed == null && module.m["b"].fixed == "fixed"
    error_message = "It does not hold."
  }
}

run "apply" {
  override_resource {
    target = random_pet.own[1]
    values = { id = "run" }
  }

  override_resource {
    target = module.m["b"].random_pet.p
    values = { id = "inner" }
  }

  override_data {
    target = data.tls_certificate.d
    values = { id = "data" }
  }

  assert {
    condition     = random_pet.own[*].id == ["file", "run"] && module.m["b"].id == "inner"
    error_message = "It does not hold."
  }

  assert {
    condition     = tls_self_signed_cert.c.id == "shared" && data.tls_certificate.d.id == "data"
    error_message = "It does not hold."
  }
}
