output "gone" {
  value = [list("a"), map("k", "v")]
}
