output "wrong" {
  type  = number
  value = "many"
}
