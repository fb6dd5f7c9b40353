run "a" {
  command = plan

  variables {
    v = "check"
  }
}

run "b" {
  command = plan
}
