variable "before" {
  default = "false"
}

action "local_command" "before" {
  config {
    command = var.before
  }
}

action "local_command" "after" {
  config {
    command = "false"
  }
}

resource "terraform_data" "a" {
  lifecycle {
    action_trigger {
      events  = [before_create]
      actions = [action.local_command.before]
    }
    action_trigger {
      events  = [after_create]
      actions = [action.local_command.after]
    }
  }
}
