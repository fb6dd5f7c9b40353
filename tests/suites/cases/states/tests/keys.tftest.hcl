variables {
  pass = "x"
}

run "setup" {
  module {
    source = "./setup"
  }

  assert {
    condition     = output.where == ["setup", "setup", "default"] && output.pass == "x"
    error_message = "It does not hold."
  }
}

run "main" {
  variables {
    v = run.setup.id
  }
}

run "again" {
  module {
    source = "./setup"
  }

  assert {
    condition     = output.id == run.setup.id
    error_message = "It does not hold."
  }
}

run "apart" {
  state_key = "apart"

  assert {
    condition     = output.a != run.main.a
    error_message = "It does not hold."
  }
}

run "upgrade" {
  state_key = "./setup"

  module {
    source = "./next"
  }

  assert {
    condition     = terraform_data.new.id == run.setup.id
    error_message = "It does not hold."
  }
}
