module "m" {
  source = "./m"
}

output "converted" {
  type  = map(string)
  value = { a = 1, b = true }
}

output "inner" {
  value = module.m.shaped
}
