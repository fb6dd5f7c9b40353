variable "größe" {
  default = "groß"
}

resource "terraform_data" "名前" {
  for_each = toset(["é", "日本", "e\u0301x"])
  input    = { "ключ" = var.größe, k = each.key }
}

module "módulo" {
  source = "./módulo uno"
}

output "résultat" {
  value = [keys(terraform_data.名前), module.módulo.año]
}

output "n" {
  value = length("e\u0301🙂")
}
