variable "old" {
  default    = null
  deprecated = "Leave it out."
}

locals { where = "in the child" }
