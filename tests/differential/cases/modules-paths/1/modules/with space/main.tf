output "paths" {
  value = [path.module, path.root]
}

output "text" {
  value = templatefile("${path.module}/motd.tftpl", { names = ["a", "b"] })
}

output "files" {
  value = fileset(path.module, "*")
}
