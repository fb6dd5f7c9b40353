removed {
  from = terraform_data.a
  provisioner "local-exec" {
    when    = destroy
    command = "echo ${each.key} ${self.output}"
  }
}

removed {
  from = terraform_data.forgotten
  lifecycle {
    destroy = false
  }
  provisioner "local-exec" {
    when    = destroy
    command = "echo never"
  }
}

removed {
  from = module.m.terraform_data.inner
  provisioner "local-exec" {
    when    = destroy
    command = "echo ${self.output}"
  }
}
