output "kind" {
  value = 2
}
