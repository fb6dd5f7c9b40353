run "a" {
  expect_failures = [var.v]

  variables {
    v = "variable"
  }
}

run "b" {}
