run "variable" {
  command         = plan
  expect_failures = [var.v]

  variables {
    v = "variable"
  }

  assert {
    condition     = var.v == "variable" && terraform_data.free.input == "free"
    error_message = "It does not hold."
  }
}

run "instance" {
  command         = plan
  expect_failures = [terraform_data.each[1]]

  variables {
    v = "before 1"
  }
}

run "output" {
  command         = plan
  expect_failures = [output.o]

  variables {
    v = "output"
  }
}

run "check_in_plan" {
  command         = plan
  expect_failures = [check.known]

  variables {
    v = "check"
  }
}

run "after" {
  expect_failures = [terraform_data.each]

  variables {
    v = "after"
  }

  assert {
    condition     = terraform_data.each[0].output == "after"
    error_message = "It does not hold."
  }
}

run "check_in_apply" {
  expect_failures = [check.known]

  variables {
    v = "check"
  }
}
