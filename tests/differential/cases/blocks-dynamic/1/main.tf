variable "parts" {
  default = { "a.sh" = "echo a", "b.sh" = "echo b" }
}

data "cloudinit_config" "c" {
  gzip          = false
  base64_encode = false
  part {
    content = "first"
  }
  dynamic "part" {
    for_each = var.parts
    iterator = script
    content {
      filename     = script.key
      content      = script.value
      content_type = "text/x-shellscript"
    }
  }
  part {
    content = "last"
  }
}

output "rendered" {
  value = data.cloudinit_config.c.rendered
}
