variable "text" {
  default = "one"
}

action "local_command" "say" {
  for_each = toset(["before", "after", "again"])
  config {
    command   = "echo"
    arguments = [each.key, var.text]
  }
}

resource "terraform_data" "a" {
  input = var.text
  lifecycle {
    action_trigger {
      events  = [before_create, before_update]
      actions = [action.local_command.say["before"]]
    }
    action_trigger {
      events  = [after_create]
      actions = [action.local_command.say["after"], action.local_command.say["again"]]
    }
    action_trigger {
      events    = [after_update]
      condition = var.text == "three"
      actions   = [action.local_command.say["again"]]
    }
  }
}
