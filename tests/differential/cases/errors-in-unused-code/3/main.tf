locals {
  unused = [][0]
}
