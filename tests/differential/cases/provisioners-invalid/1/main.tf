variable "name" {
  default = "x"
}

resource "terraform_data" "a" {
  connection {
    host = var.name
  }
  connection {
    host = "twice"
  }
  provisioner "local-exec" {
    when       = later
    on_failure = retry
    command    = "true"
  }
  provisioner "local-exec" {
    when    = destroy
    command = "echo ${var.name}"
  }
  provisioner "chef" {}
}

removed {
  from = terraform_data.gone
  provisioner "local-exec" {
    command = "true"
  }
}

removed {
  from = module.gone
  provisioner "local-exec" {
    when    = destroy
    command = "true"
  }
}
