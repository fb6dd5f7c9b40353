output "list" {
  value = tolist(["a"])
}

output "set" {
  value = toset([2, 1])
}

output "map" {
  value = tomap({ a = [] })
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
  value = "one\ntwo\n"
}
