data "local_file" "id" {
  filename = "id.txt"
}

resource "terraform_data" "a" {}
import {
  to = terraform_data.a
  id = trimspace(data.local_file.id.content)
}
