output "o" {
  value = [local.a, local.b]
}
