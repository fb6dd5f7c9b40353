variable "a" { default = "default" }
variable "n" {
  type    = number
  default = 1
}
variable "secret" {
  default   = "hush"
  sensitive = true
}

locals { twice = var.n * 2 }

resource "terraform_data" "a" { input = var.a }

output "a" { value = terraform_data.a.output }
output "n" { value = var.n }
output "secret" {
  value     = var.secret
  sensitive = true
}
