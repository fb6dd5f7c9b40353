output "undeclared" {
  value = provider::terraform::encode_expr(1)
}
