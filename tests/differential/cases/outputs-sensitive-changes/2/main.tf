output "a" {
  value     = "y"
  sensitive = true
}

output "b" {
  value     = null
  sensitive = true
}

output "c" {
  value     = { k = 1 }
  sensitive = true
}
