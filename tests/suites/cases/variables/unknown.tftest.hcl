run "plan" {
  command = plan
}

run "known" {
  command = plan

  variables {
    n = run.plan.n
  }
}

run "unknown" {
  variables {
    a = run.plan.a
  }
}

run "skipped" {}
