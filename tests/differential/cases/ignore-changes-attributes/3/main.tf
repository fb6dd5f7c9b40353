resource "null_resource" "a" {
  triggers = { kept = "2", ignored = "2", added = "2" }
  lifecycle {
    ignore_changes = [triggers["ignored"], triggers["added"]]
  }
}

resource "terraform_data" "b" {
  input = { x = "2", y = ["2", "2"] }
  lifecycle {
    ignore_changes = [input.x, input.y[0]]
  }
}

resource "terraform_data" "c" {
  input            = "2"
  triggers_replace = "2"
  lifecycle {
    ignore_changes = all
  }
}

output "seen" {
  value = [null_resource.a.triggers, terraform_data.b.input, terraform_data.c.input]
}
