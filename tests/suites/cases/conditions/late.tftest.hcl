run "expected" {
  command         = plan
  expect_failures = [check.late]

  module {
    source = "./late"
  }
}

run "applied" {
  state_key = "other"

  module {
    source = "./late"
  }
}

run "planned" {
  command = plan

  module {
    source = "./late"
  }
}
