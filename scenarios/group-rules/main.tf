terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "5.27.0" }
  }
}

variable "inline_ssh" {
  type    = list(string)
  default = ["10.0.1.0/24"]
}

variable "separate_ssh" {
  type    = list(string)
  default = ["10.0.2.0/24"]
}

resource "aws_security_group" "web" {
  name = "web"

  ingress {
    protocol    = "tcp"
    from_port   = 22
    to_port     = 22
    cidr_blocks = var.inline_ssh
  }
}

# The group reads this back in the same rule as its own, since both have the same ports.
resource "aws_security_group_rule" "ssh" {
  for_each          = toset(var.separate_ssh)
  security_group_id = aws_security_group.web.id
  type              = "ingress"
  protocol          = "6"
  from_port         = 22
  to_port           = 22
  cidr_blocks       = [each.key]
}

resource "aws_vpc_security_group_ingress_rule" "https" {
  security_group_id = aws_security_group.web.id
  ip_protocol       = "tcp"
  from_port         = 443
  to_port           = 443
  cidr_ipv4         = "10.0.3.0/24"
}

# The group has no inline egress, so this overlaps with nothing.
resource "aws_vpc_security_group_egress_rule" "dns" {
  security_group_id = aws_security_group.web.id
  ip_protocol       = "udp"
  from_port         = 53
  to_port           = 53
  cidr_ipv4         = "10.0.0.2/32"
}
