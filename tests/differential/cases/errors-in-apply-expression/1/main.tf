resource "terraform_data" "a" {
  input = "text"
}

resource "terraform_data" "b" {
  input = tonumber(terraform_data.a.output)
}

output "a" {
  value = terraform_data.a.output
}
