resource "terraform_data" "a" {
  lifecycle {
    action_trigger {
      events  = [after_create, after_create, whenever]
      actions = [action.local_command.a]
    }
  }
}
