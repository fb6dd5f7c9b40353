output "a" {
  value = convert(["1"], list(number))
}
