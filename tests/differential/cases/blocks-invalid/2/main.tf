data "cloudinit_config" "c" {
  part = [{ content = "x" }]
  gzip {}
}
