output "root" {
  value     = 1
  ephemeral = true
}
