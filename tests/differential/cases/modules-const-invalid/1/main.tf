variable "unset" {
  const = true
}
