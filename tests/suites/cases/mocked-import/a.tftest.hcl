mock_provider "random" {}

run "overridden" {
  state_key = "a"

  override_resource {
    target = random_integer.i
    values = { result = 7 }
  }

  assert {
    condition     = random_integer.i.result == 7
    error_message = "It does not hold."
  }
}

run "not_overridden" {
}
