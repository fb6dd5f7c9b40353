resource "terraform_data" "a" {
  input = jsonencode({ Version = "1", Statement = [{ Effect = "Allow", Action = ["a", "b"] }] })
}

output "policy" {
  value = terraform_data.a.input
}
