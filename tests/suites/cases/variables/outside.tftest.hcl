variable "typed" { type = string }
variable "spare" { default = ["x"] }

run "all" {
  assert {
    condition     = output.a == "option" && local.twice == 4
    error_message = "It does not hold."
  }

  assert {
    condition     = var.loose == [1] && var.typed == "7" && var.spare == ["x"]
    error_message = "It does not hold."
  }

  assert {
    condition     = issensitive(output.secret) && output.secret == "hush"
    error_message = "It does not hold."
  }
}
