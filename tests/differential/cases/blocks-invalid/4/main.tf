data "cloudinit_config" "c" {
  gzip          = true
  base64_encode = false
  part {
    content = "x"
  }
}
