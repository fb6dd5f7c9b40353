resource "terraform_data" "a" {
  _ {
    input = "a"
  }
}

output "kind" {
  value = terraform_data.a.output
}
