variable "secret" {
  default   = "hunter2"
  sensitive = true
}

resource "terraform_data" "first" {
  input = "one"
}

resource "terraform_data" "a" {
  for_each = { x = 1, y = 2 }
  input    = each.value

  provisioner "local-exec" {
    command = "echo ${each.key} ${each.value} ${self.output} ${terraform_data.first.output}; echo é >&2"
  }
  provisioner "local-exec" {
    command     = "echo $GREETING $UNSET from $(basename \"$PWD\")"
    environment = { GREETING = "it's \"here\"", UNSET = null }
    working_dir = "sub dir"
  }
  provisioner "local-exec" {
    interpreter = ["/usr/bin/env", "printf", "%s\\r\\nsecond\\n\\n  third  "]
    command     = "first"
    quiet       = true
  }
  provisioner "local-exec" {
    command = "echo ${var.secret}; echo again"
  }
}
