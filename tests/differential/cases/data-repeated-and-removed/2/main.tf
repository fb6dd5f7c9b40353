data "local_file" "f" {
  for_each = toset(["a.txt"])
  filename = each.key
}

resource "terraform_data" "user" {
  input = { for name, file in data.local_file.f : name => file.content }
}
