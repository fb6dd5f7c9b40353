output "b" {
  value     = 1
  sensitive = true
}
