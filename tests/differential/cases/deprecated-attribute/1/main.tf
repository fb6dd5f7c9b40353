resource "random_string" "a" {
  length = 8
}

output "number" {
  value = random_string.a.number
}
