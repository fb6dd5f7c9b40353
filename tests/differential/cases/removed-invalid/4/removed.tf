removed {
  from = terraform_data.gone[0]
}
removed {
  from = module.gone[0]
}
removed {
  from = data.local_file.gone
}
