data "cloudinit_config" "c" {
  rendered = "x"
  part {
    content = ["x"]
  }
}
