variable "command" {
  default = "true"
}

resource "terraform_data" "a" {
  triggers_replace = var.command
  provisioner "local-exec" {
    command = var.command
  }
  provisioner "local-exec" {
    when    = destroy
    command = "echo not for a deposed object"
  }
  lifecycle {
    create_before_destroy = true
  }
}
