import {
  to = random_integer.i
  id = "1,1,2"
}

resource "random_integer" "i" {
  min = 1
  max = 2
}

ephemeral "random_password" "p" { length = 3 }

output "p" {
  value     = ephemeral.random_password.p.result
  ephemeral = true
}
