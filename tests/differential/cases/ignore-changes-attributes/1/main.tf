resource "null_resource" "a" {
  triggers = { kept = "1", ignored = "1" }
  lifecycle {
    ignore_changes = [triggers["ignored"], triggers["added"]]
  }
}

resource "terraform_data" "b" {
  input = { x = "1", y = ["1", "1"] }
  lifecycle {
    ignore_changes = [input.x, input.y[0]]
  }
}

resource "terraform_data" "c" {
  input            = "1"
  triggers_replace = "1"
  lifecycle {
    ignore_changes = all
  }
}

output "seen" {
  value = [null_resource.a.triggers, terraform_data.b.input, terraform_data.c.input]
}
