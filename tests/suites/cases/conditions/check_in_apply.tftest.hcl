run "a" {
  variables {
    v = "check"
  }
}

run "b" {
  command = plan
}
