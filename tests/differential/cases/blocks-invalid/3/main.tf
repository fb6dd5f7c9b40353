data "cloudinit_config" "c" {
  dynamic "part" {
    for_each = 3
    content {
      content = "x"
    }
  }
}
