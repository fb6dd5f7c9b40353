output "new" {
  value = 1
}
