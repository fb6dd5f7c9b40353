variables {
  a       = "file"
  base    = upper("b")
  derived = "${var.base}!"
  late    = run.file.a
  once    = uuid()
}

run "file" {
  assert {
    condition     = output.a == "file" && var.derived == "B!"
    error_message = "It does not hold."
  }
}

run "run" {
  variables {
    a     = "${var.a}-${var.late}"
    n     = "5"
    extra = true
  }

  assert {
    condition     = output.a == "file-file" && var.n == 5 && var.extra
    error_message = "It does not hold."
  }
}

run "drawn" {
  variables {
    a = var.once
  }
}

run "drawn_once" {
  command = plan

  variables {
    a = var.once
  }

  assert {
    condition     = terraform_data.a.output == run.drawn.a
    error_message = "It does not hold."
  }

  assert {
    condition     = issensitive(run.file.secret)
    error_message = "It does not hold."
  }
}
