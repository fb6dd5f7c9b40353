output "root" {
  value      = 1
  deprecated = "No."
}
