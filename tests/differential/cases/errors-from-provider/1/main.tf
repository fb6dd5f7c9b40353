resource "random_string" "a" {
  length = 0
}

resource "local_file" "b" {
  filename = "f"
}

resource "local_file" "c" {
  content = "x"
}
