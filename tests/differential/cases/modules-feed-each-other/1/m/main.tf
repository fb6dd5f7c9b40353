variable "peer" {}
resource "terraform_data" "self" {}
resource "terraform_data" "link" {
  input = var.peer
}

output "id" {
  value = terraform_data.self.id
}
