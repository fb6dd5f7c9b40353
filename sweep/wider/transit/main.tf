data "aws_subnet" "default" {
  availability_zone = "us-east-1a"
  default_for_az    = true
}

resource "aws_ec2_transit_gateway" "hub" {
  description                     = "transit-hub"
  default_route_table_association = "disable"
  default_route_table_propagation = "disable"
}

resource "aws_ec2_transit_gateway_vpc_attachment" "spoke" {
  transit_gateway_id = aws_ec2_transit_gateway.hub.id
  vpc_id             = data.aws_subnet.default.vpc_id
  subnet_ids         = [data.aws_subnet.default.id]
}

resource "aws_ec2_transit_gateway_route_table" "spokes" {
  transit_gateway_id = aws_ec2_transit_gateway.hub.id
  tags               = { Name = "transit-spokes" }
}

resource "aws_ec2_transit_gateway_route" "blocked" {
  transit_gateway_route_table_id = aws_ec2_transit_gateway_route_table.spokes.id
  destination_cidr_block         = "10.99.0.0/16"
  blackhole                      = true
}
