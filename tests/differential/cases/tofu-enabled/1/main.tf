variable "on" {
  default = true
}

resource "terraform_data" "a" {
  input = "a"
  lifecycle {
    enabled = var.on
  }
}

resource "terraform_data" "opposite" {
  input = try(terraform_data.a.input, "a is off")
  lifecycle {
    enabled = terraform_data.a == null
  }
}

data "local_file" "own" {
  filename = "m/main.tf"
  lifecycle {
    enabled = var.on
  }
}

module "m" {
  source = "./m"
  lifecycle {
    enabled = var.on
  }
}

output "all" {
  value = [
    terraform_data.a != null ? terraform_data.a.output : "none",
    data.local_file.own == null,
    module.m == null,
    try(module.m.text, "none"),
  ]
}
