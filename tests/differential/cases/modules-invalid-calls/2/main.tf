module "m" {
  source = "./m"
  needed = "text"
}
