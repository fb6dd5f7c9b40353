data "local_file" "f" {
  filename = "a.txt"
}
