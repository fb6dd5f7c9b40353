terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "6.46.0" }
  }
}

resource "aws_ec2_managed_prefix_list" "large" {
  name           = "large"
  address_family = "IPv4"
  max_entries    = 5000

  dynamic "entry" {
    for_each = setproduct(range(50), range(100))
    content {
      cidr = "10.${entry.value[0]}.${entry.value[1]}.0/24"
    }
  }
}
