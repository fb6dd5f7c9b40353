resource "local_file" "f" {
  filename = "f.txt"
  content  = "text"
}

resource "terraform_data" "whole" {
  lifecycle {
    replace_triggered_by = [local_file.f]
  }
}

resource "terraform_data" "by_id" {
  lifecycle {
    replace_triggered_by = [local_file.f.id]
  }
}
