output "left" {
  value = "nothing"
}
