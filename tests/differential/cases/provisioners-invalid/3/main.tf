resource "terraform_data" "a" {
  provisioner "remote-exec" {
    inline = ["true"]
  }
}

resource "terraform_data" "b" {
  provisioner "local-exec" {
    command = ""
  }
}
