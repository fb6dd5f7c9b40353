data "cloudinit_config" "c" {
  part {
    contnt = "x"
  }
  prat {}
}
