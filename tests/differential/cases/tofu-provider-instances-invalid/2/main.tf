resource "random_pet" "no_key" {
  provider = random.many
}

resource "random_pet" "needless_key" {
  provider = random.one["x"]
}
