action "local_command" "a" {
  config {
    command = "true"
  }
}

resource "terraform_data" "a" {
  lifecycle {
    action_trigger {
      events    = [after_create]
      condition = "maybe"
      actions   = [action.local_command.a]
    }
  }
}
