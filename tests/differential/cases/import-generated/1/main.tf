provider "random" {
  alias = "other"
}

import {
  to = random_integer.a
  id = "5,1,9"
}
import {
  to       = random_string.b
  id       = "text"
  provider = random.other
}
import {
  to = terraform_data.c
  id = "c"
}
