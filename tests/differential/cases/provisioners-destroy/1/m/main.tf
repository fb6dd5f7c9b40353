resource "terraform_data" "keyed" {
  for_each = toset(["k"])
  provisioner "local-exec" {
    when    = destroy
    command = "echo ${each.key} in ${path.module}"
  }
}
