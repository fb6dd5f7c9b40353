output "removed" {
  value = true
}
