import {
  to = random_integer.i
  id = "1,1,2"
}

resource "random_integer" "i" {
  min = 1
  max = 2
}
