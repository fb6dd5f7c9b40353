run "both" {
  variables {
    a = var.none
    n = run.none.n
  }
}
