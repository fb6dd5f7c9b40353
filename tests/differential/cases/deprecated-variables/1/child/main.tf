variable "old" {
  default    = 1
  deprecated = "Leave it out."
}
