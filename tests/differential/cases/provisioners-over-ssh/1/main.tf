variable "ssh" {
  type = object({ port = number, user = string, password = string, folder = string })
}

resource "terraform_data" "a" {
  input = var.ssh

  connection {
    host        = "127.0.0.1"
    port        = self.input.port
    user        = self.input.user
    private_key = file("${self.input.folder}/keys/user")
    agent       = false
  }

  provisioner "remote-exec" {
    inline = ["cd", "rm -rf ./*", "mkdir whole parts slash", "test -t 1 && echo a terminal"]
  }
  provisioner "file" {
    source      = "site"
    destination = "whole"
  }
  provisioner "file" {
    source      = "site/"
    destination = "parts"
  }
  provisioner "file" {
    source      = "list.sh"
    destination = "slash/"
  }
  provisioner "file" {
    content     = "some text\n"
    destination = "with space"
    connection {
      host        = "127.0.0.1"
      private_key = null
      password    = self.input.password
    }
  }
  provisioner "remote-exec" {
    script = "list.sh"
    connection {
      host         = "127.0.0.1"
      bastion_host = "127.0.0.1"
    }
  }
  provisioner "remote-exec" {
    when   = destroy
    inline = ["echo leaving", "exit 3"]
  }
}
