resource "terraform_data" "key" {}

resource "random_pet" "a" {
  provider = random.many[terraform_data.key.id]
}
