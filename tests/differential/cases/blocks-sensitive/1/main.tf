variable "script" {
  default   = "secret"
  sensitive = true
}

resource "cloudinit_config" "c" {
  gzip = false
  part {
    content = var.script
  }
  dynamic "part" {
    for_each = [var.script, "plain"]
    content {
      content = part.value
    }
  }
}
