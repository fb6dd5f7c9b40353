output "kept" {
  value = "same"
}

output "changed" {
  value = { a = 1, b = [1, 2, 3], c = { d = "e" } }
}

output "removed" {
  value = ["x"]
}

output "to_null" {
  value = "x"
}

output "from_null" {
  value = null
}

output "typed_null" {
  value = tostring(null)
}
