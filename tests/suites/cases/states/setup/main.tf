variable "pass" {
  ephemeral = true
}

resource "terraform_data" "old" {}

output "id" { value = terraform_data.old.id }
output "where" { value = [path.module, path.root, terraform.workspace] }
output "pass" {
  value     = var.pass
  ephemeral = true
}
