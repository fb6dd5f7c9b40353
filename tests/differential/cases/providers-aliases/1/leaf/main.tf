resource "null_resource" "leaf" {}
