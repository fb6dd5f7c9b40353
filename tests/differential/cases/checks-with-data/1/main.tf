variable "text" {
  default = "ready"
}

resource "local_file" "status" {
  filename = "status.txt"
  content  = var.text
}

check "status" {
  data "local_file" "status" {
    filename = local_file.status.filename
  }
  assert {
    condition     = data.local_file.status.content == "ready"
    error_message = "It says ${data.local_file.status.content}."
  }
}

check "source" {
  data "local_file" "source" {
    filename = "fixed.txt"
  }
  assert {
    condition     = data.local_file.source.content != ""
    error_message = "It is empty."
  }
}
