import {
  to = terraform_data.counted[3]
  id = "x"
}
