output "old" {
  value      = "a"
  deprecated = "Use new."
}

output "new" {
  value = "a"
}
