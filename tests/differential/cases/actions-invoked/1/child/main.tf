variable "text" {}

action "local_command" "say" {
  count = 2
  config {
    command   = "echo"
    arguments = [var.text, count.index]
  }
}
