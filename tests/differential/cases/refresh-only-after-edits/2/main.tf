resource "terraform_data" "new" {
  input = 2
}
moved {
  from = terraform_data.old
  to   = terraform_data.new
}
resource "terraform_data" "added" {}
resource "terraform_data" "checked" {
  input = 2
  lifecycle {
    postcondition {
      condition     = self.input == 2
      error_message = "Not yet."
    }
  }
}

output "moved" {
  value = terraform_data.new.output
}
output "added" {
  value = terraform_data.added.id
}
