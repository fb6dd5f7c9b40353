variable "size" {
  default = 2
}

resource "terraform_data" "counted" {
  count = var.size
  input = "number ${count.index}"
  provisioner "local-exec" {
    when    = destroy
    command = "echo ${count.index} was ${self.output} in ${terraform.workspace}"
  }
}

module "m" {
  source = "./m"
  count  = var.size
}
