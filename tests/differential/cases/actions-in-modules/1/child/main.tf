action "local_command" "note" {
  count = 2
  config {
    command   = "test"
    arguments = ["-n", terraform_data.a[count.index].id]
    stdin     = sensitive("hunter2")
  }
}

resource "terraform_data" "a" {
  count = 2
  lifecycle {
    action_trigger {
      events  = [after_create]
      actions = [action.local_command.note[count.index]]
    }
  }
}
