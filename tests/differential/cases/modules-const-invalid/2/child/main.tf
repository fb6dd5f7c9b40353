variable "name" {
  const = true
}
