resource "random_pet" "a" {
  id = "x"
}
