run "apply" {
  expect_failures = [var.v]
}

run "plan" {
  command         = plan
  expect_failures = [output.o]
}

run "last" {
  command = plan
}
