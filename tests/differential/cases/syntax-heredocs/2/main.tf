locals {
  hosts = { a = "10.0.0.1", b = "10.0.0.3" }
  text  = <<-EOT
    # hosts
    %{for name, ip in local.hosts~}
    ${ip} ${name}%{if name == "a"} primary%{endif}
    %{endfor~}
      indented $${literal}
  EOT
}

resource "local_file" "hosts" {
  filename = "hosts"
  content  = local.text
}

output "yaml" {
  value = yamlencode(local.hosts)
}
