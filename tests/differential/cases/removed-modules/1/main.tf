module "whole" {
  source = "./outer"
  count  = 2
}
module "part" {
  source = "./part"
}
