resource "aws_ec2_transit_gateway" "hub" {
  description = "transit-hub, for all regions"
}

resource "aws_ec2_transit_gateway_route_table" "spokes" {
  tags = { Name = "transit-spokes", Reach = "internal" }
}
