variable "works" {
  default = false
}

resource "terraform_data" "a" {
  provisioner "local-exec" {
    command    = "echo excused; exit 2"
    on_failure = continue
  }
  provisioner "local-exec" {
    command = "${var.works}"
  }
  provisioner "local-exec" {
    command = "echo only after success"
  }
  provisioner "local-exec" {
    when    = destroy
    command = "echo not for a tainted object"
  }
}

resource "terraform_data" "after" {
  input = terraform_data.a.id
}
