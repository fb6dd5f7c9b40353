resource "random_pet" "a" {
  provider = random.many["absent"]
}
