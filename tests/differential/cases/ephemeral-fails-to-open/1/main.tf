resource "terraform_data" "program" {
  input = "false"
}

ephemeral "local_command" "login" {
  command = terraform_data.program.output
}

resource "terraform_data" "user" {
  depends_on = [ephemeral.local_command.login]
}
