resource "terraform_data" "a" {
  input = 2
}

module "m" {
  source     = "./m"
  depends_on = [terraform_data.a]
}

output "content" {
  value = module.m.content
}
