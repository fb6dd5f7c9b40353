resource "terraform_data" "b" {
  provisioner "local-exec" {
    when       = "create"
    on_failure = "continue"
    command    = "echo ${terraform_data.a.output}; false"
  }
}
