output "kept" {
  value = "same"
}

output "changed" {
  value = { a = 2, b = [1, 3, 4], c = { d = "e" }, f = null }
}

output "added_with_a_long_name" {
  value = "y"
}

output "to_null" {
  value = null
}

output "from_null" {
  value = "x"
}
