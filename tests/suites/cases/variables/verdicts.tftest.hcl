run "fails" {
  assert {
    condition     = output.a == "other"
    error_message = "It does not hold."
  }
}

run "goes_on" {
  assert {
    condition     = output.n == 2
    error_message = "It does not hold."
  }
}

run "unknown" {
  command = plan

  variables {
    a = "new"
  }

  assert {
    condition     = output.a == "new"
    error_message = "It does not hold."
  }
}

run "skipped" {}
