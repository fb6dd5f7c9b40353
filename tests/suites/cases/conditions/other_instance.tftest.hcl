run "a" {
  command         = plan
  expect_failures = [terraform_data.each[0]]

  variables {
    v = "before 1"
  }
}
