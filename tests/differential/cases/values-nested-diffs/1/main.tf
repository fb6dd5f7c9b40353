resource "terraform_data" "a" {
  input = { same = "s", name = "n", tags = { a = 1, b = 2, c = 3 }, rules = [{ port = 1, to = "a" }, { port = 2, to = "b" }], long = [1, 2, 3, 4, 5, 6, 7, 8], set = toset([{ k = 1 }, { k = 2 }]), "odd key" = 1 }
}
