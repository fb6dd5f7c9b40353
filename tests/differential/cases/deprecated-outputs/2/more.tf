module "quiet" {
  source                     = "./middle"
  ignore_nested_deprecations = true
}
