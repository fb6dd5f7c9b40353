ephemeral "random_password" "inner" {
  length = 8
}

output "password" {
  value     = ephemeral.random_password.inner.result
  ephemeral = true
}
