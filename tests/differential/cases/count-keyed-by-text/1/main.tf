resource "terraform_data" "a" {
  count = "2"
  input = count.index
}

resource "terraform_data" "b" {
  for_each = { "0" = "zero" }
  input    = each.value
}

output "coerced" {
  value = [terraform_data.a["1"].input, terraform_data.b[0].input, terraform_data.a.0.input]
}
