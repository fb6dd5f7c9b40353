locals {
  list    = ["a"]
  map     = { a = 1 }
  nothing = null
}

output "index" {
  value = local.list[3]
}

output "key" {
  value = local.map["b"]
}

output "null" {
  value = local.nothing.a
}

output "sum" {
  value = "a" + 1
}

output "branches" {
  value = true ? 1 : []
}

output "template" {
  value = "x${local.list}"
}

output "argument" {
  value = upper([])
}

output "arity" {
  value = upper()
}

output "file" {
  value = file("absent.txt")
}

output "duplicate" {
  value = { for x in [1, 1] : x => x }
}
