resource "terraform_data" "a" {
  input = "1"
}

output "shaped" {
  type  = object({ size = number, tags = optional(set(string), ["default"]) })
  value = { size = terraform_data.a.output, dropped = true }
}
