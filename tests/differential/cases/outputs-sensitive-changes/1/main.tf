output "a" {
  value     = "x"
  sensitive = true
}

output "b" {
  value     = null
  sensitive = true
}

output "c" {
  value     = { k = sensitive(1) }
  sensitive = true
}
