provider "random" {}
mock_provider "random" { alias = "fake" }

run "real" {
  providers = { random = random }

  module {
    source = "./m"
  }

  assert {
    condition     = random_pet.p.length == 2
    error_message = "It does not hold."
  }
}

run "mock" {
  providers = { random = random.fake }

  module {
    source = "./m"
  }

  assert {
    condition     = output.id == run.real.id
    error_message = "It does not hold."
  }
}
