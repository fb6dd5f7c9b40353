import {
  to = terraform_data.undeclared
  id = "x"
}
