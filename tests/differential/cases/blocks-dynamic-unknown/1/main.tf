resource "terraform_data" "names" {
  input = ["a", "b"]
}

data "cloudinit_config" "c" {
  gzip = false
  dynamic "part" {
    for_each = terraform_data.names.output
    content {
      content = part.value
    }
  }
}

output "count" {
  value = length(data.cloudinit_config.c.part)
}
