import {
  to = terraform_data.counted
  id = "x"
}
