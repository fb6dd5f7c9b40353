output "none" {
  value = 1
}
