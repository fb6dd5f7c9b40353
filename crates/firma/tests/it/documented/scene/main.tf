variable "v" { default = "usual" }

resource "terraform_data" "a" { input = sensitive("hush") }

resource "terraform_data" "b" {
  input      = var.v
  depends_on = [terraform_data.a]
}

module "m" { source = "./m" }

output "o" { value = var.v }

output "s" {
  value     = "swordfish"
  sensitive = true
}
