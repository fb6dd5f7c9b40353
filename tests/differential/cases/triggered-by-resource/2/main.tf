resource "terraform_data" "version" {
  input = 2
}

resource "terraform_data" "whole" {
  lifecycle {
    replace_triggered_by = [terraform_data.version]
  }
}

resource "terraform_data" "by_id" {
  lifecycle {
    replace_triggered_by = [terraform_data.version.id]
  }
}

resource "terraform_data" "by_input" {
  lifecycle {
    replace_triggered_by  = [terraform_data.version.input]
    create_before_destroy = true
  }
}
