resource "terraform_data" "a" {
  provisioner "local-exec" {
    comand = "true"
  }
}

resource "terraform_data" "b" {
  provisioner "file" {
    destination = "x"
  }
}

resource "terraform_data" "c" {
  provisioner "remote-exec" {
    inline = ["true"]
    script = "x"
  }
}

resource "terraform_data" "d" {
  provisioner "remote-exec" {
    inline = [self.nothing]
    connection {
      user = "no host"
    }
  }
}
