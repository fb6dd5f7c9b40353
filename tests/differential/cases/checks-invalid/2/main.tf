check "scoped" {
  data "local_file" "a" {
    filename = "main.tf"
  }
  assert {
    condition     = data.local_file.a.content != ""
    error_message = "Empty."
  }
}

output "outside" {
  value = data.local_file.a.id
}
