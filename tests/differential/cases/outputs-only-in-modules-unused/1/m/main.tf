output "secret" {
  value = sensitive("x")
}
