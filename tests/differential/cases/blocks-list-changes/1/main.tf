resource "cloudinit_config" "c" {
  gzip          = false
  base64_encode = false
  part {
    content = "one\ntwo\n"
  }
  part {
    content  = "three"
    filename = "f"
  }
}
