resource "terraform_data" "a" {
  input = "good"
  lifecycle {
    postcondition {
      condition     = self.output == "good"
      error_message = "Got ${self.output}."
    }
  }
}

resource "terraform_data" "after" {
  input = terraform_data.a.id
}

resource "terraform_data" "apart" {}
output "apart" {
  value = terraform_data.apart.id
}
