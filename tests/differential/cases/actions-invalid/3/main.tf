action "local_command" "a" {
  config {
    comand = "true"
  }
}
