resource "cloudinit_config" "c" {
  gzip          = false
  base64_encode = false
  part {
    content = "one\n2\n"
  }
  part {
    content  = "three"
    filename = "f"
  }
}
