resource "terraform_data" "a" {
  input = jsonencode({ Version = "1", Statement = [{ Effect = "Allow", Action = ["a", "c"], Sid = "x" }] })
}

output "policy" {
  value = terraform_data.a.input
}
