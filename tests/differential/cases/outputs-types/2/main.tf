output "list" {
  value = ["a"]
}

output "set" {
  value = toset([3, 1])
}

output "map" {
  value = "now text"
}

output "empty" {
  value = [[], {}, "", tolist([]), toset([])]
}

output "numbers" {
  value = [1e3, 0.1, 1 / 4, -0, 12345678901234567890123]
}

output "nulls" {
  value = { a = null, b = tolist(null), c = [null] }
}

output "text" {
  value = "tab\t quote\" <html> & é 🙂 $${x}"
}

output "lines" {
  value = "one\n2\nthree\n"
}
