moved {
  from = terraform_data.old
  to   = terraform_data.new
}
removed {
  from = terraform_data.new
  lifecycle {
    destroy = false
  }
}
removed {
  from = terraform_data.tainted
  lifecycle {
    destroy = false
  }
}
removed {
  from = terraform_data.left
  lifecycle {
    destroy = false
  }
}
