resource "terraform_data" "a" {
  input = "a.txt"
}

data "local_file" "f" {
  filename = "a.txt"
  lifecycle {
    postcondition {
      condition     = startswith(self.content, "a")
      error_message = "Wrong file."
    }
    precondition {
      condition     = local.name != ""
      error_message = "No name."
    }
  }
}

locals {
  name = terraform_data.a.input
}
