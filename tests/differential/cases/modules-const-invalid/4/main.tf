output "a" {
  type  = list(string)
  value = [[1]]
}
