# Neither an update nor another provisioner runs one.
resource "terraform_data" "a" {
  input = "changed"
  provisioner "local-exec" {
    command = "echo overridden"
  }
}
