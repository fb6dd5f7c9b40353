variable "value" {
  type    = object({ a = number, b = number })
  default = { a = 1, b = 1 }
}

resource "terraform_data" "source" {
  input = var.value
}
resource "terraform_data" "by_a" {
  lifecycle {
    replace_triggered_by = [terraform_data.source.input.a]
  }
}
resource "terraform_data" "by_b" {
  lifecycle {
    replace_triggered_by = [terraform_data.source.input.b]
  }
}
resource "terraform_data" "by_key_of_object" {
  lifecycle {
    replace_triggered_by = [terraform_data.source.input["b"]]
  }
}
resource "null_resource" "map" {
  triggers = var.value
}
resource "terraform_data" "by_key" {
  lifecycle {
    replace_triggered_by = [null_resource.map.triggers["b"]]
  }
}
resource "terraform_data" "by_attribute_of_map" {
  lifecycle {
    replace_triggered_by = [null_resource.map.triggers.b]
  }
}
resource "terraform_data" "by_id" {
  lifecycle {
    replace_triggered_by = [terraform_data.source.id]
  }
}
resource "terraform_data" "by_output" {
  lifecycle {
    create_before_destroy = true
    replace_triggered_by  = [terraform_data.source.output]
  }
}
