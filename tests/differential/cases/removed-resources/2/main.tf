removed {
  from = terraform_data.kept
  lifecycle {
    destroy = false
  }
}
removed {
  from = local_sensitive_file.kept
  lifecycle {
    destroy = false
  }
}
removed {
  from = terraform_data.destroyed
  lifecycle {
    destroy = true
  }
}
removed {
  from = terraform_data.destroyed_by_default
}
removed {
  from = terraform_data.never_there
}
