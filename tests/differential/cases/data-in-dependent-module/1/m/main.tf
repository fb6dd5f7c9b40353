data "local_file" "f" {
  filename = "${path.module}/seed.txt"
}

output "content" {
  value = data.local_file.f.content
}
