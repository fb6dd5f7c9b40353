removed {
  from = module.m
}
