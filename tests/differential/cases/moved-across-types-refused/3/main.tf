resource "random_uuid" "a" {}
moved {
  from = random_pet.a
  to   = random_uuid.a
}
