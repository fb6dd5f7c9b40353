resource "null_resourc" "a" {}
data "null_dat" "b" {}
