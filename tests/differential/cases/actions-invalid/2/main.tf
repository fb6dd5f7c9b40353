action "local_command" "a" {
  config {
    command = "true"
  }
}

resource "terraform_data" "late" {}

resource "terraform_data" "a" {
  lifecycle {
    action_trigger {
      events    = [after_create]
      condition = terraform_data.late.id == "a"
      actions   = [action.local_command.a]
    }
  }
}
