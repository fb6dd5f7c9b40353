test { parallel = true }

run "target" {
  plan_options {
    target = [terraform_data.b]
  }
}

run "rest" {
  plan_options {
    refresh = false
  }

  assert {
    condition     = output.b == run.target.b
    error_message = "It does not hold."
  }
}

run "replace" {
  plan_options {
    replace = [terraform_data.b]
  }

  assert {
    condition     = output.b != run.rest.b && output.a == run.rest.a
    error_message = "It does not hold."
  }
}

run "refresh" {
  command = plan

  variables {
    v = "two"
  }

  plan_options {
    mode = refresh-only
  }

  assert {
    condition     = terraform_data.a.input == "one"
    error_message = "It does not hold."
  }
}
