# What the recorded and generated expressions can refer to. Both engines read this file.

# Until it is applied, the output of a terraform_data is an unknown of the type of its input.
resource "terraform_data" "later" {
  input = {
    string  = "a"
    number  = 1
    bool    = true
    list    = tolist(["a"])
    set     = toset(["a"])
    map     = tomap({ a = 1 })
    tuple   = ["a", 1]
    object  = { a = "a", b = 1 }
    objects = tolist([{ a = "a", b = 1 }])
  }
}

locals {
  unknown = terraform_data.later.output
  any     = jsondecode(terraform_data.later.output.string)

  list    = tolist(["b", "a", "c"])
  numbers = tolist([3, 1, 2])
  set     = toset(["b", "a"])
  map     = tomap({ a = 1, b = 2 })
  tuple   = ["a", 1, true]
  object  = { a = "x", b = 2, c = [1, 2] }
  objects = tolist([{ a = "x", b = 1 }, { a = "y", b = 2 }])

  template = {
    greeting = "Hello, $${name}!"
    bare     = "$${value}"
    broken   = "a $${"
    nested   = "$${templatestring(inner, {})}"
    file     = "$${templatefile(\"templates/greeting.tftpl\", { name = 1 })}"
    secret   = sensitive("Hello, $${name}!")
  }

  nothing = {
    string = tostring(null)
    number = tonumber(null)
    bool   = tobool(null)
    list   = false ? tolist(["a"]) : null
    map    = false ? tomap({ a = 1 }) : null
    object = false ? { a = "a", b = 1 } : null
  }
}
