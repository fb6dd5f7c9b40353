resource "terraform_data" "a" {
  provisioner "local-exec" {
    when    = destroy
    command = "test -e allowed"
  }
}
