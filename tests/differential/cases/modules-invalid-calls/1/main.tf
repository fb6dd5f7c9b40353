module "m" {
  source  = "./m"
  unknown = 1
}
