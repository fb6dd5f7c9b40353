data "aws_vpc" "default" {
  default = true
}

data "aws_subnet" "default" {
  for_each          = toset(["us-east-1a", "us-east-1b"])
  availability_zone = each.key
  default_for_az    = true
}

resource "aws_lb" "front" {
  name    = "balancing-front"
  subnets = [for subnet in data.aws_subnet.default : subnet.id]
}

resource "aws_lb_target_group" "web" {
  name        = "balancing-404"
  port        = 80
  protocol    = "HTTP"
  target_type = "ip"
  vpc_id      = data.aws_vpc.default.id
}

resource "aws_lb_target_group_attachment" "first" {
  target_group_arn = aws_lb_target_group.web.arn
  target_id        = "172.31.0.10"
  port             = 80
}

resource "aws_lb_listener" "http" {
  load_balancer_arn = aws_lb.front.arn
  port              = 80
  protocol          = "HTTP"

  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.web.arn
  }
}

resource "aws_lb_listener_rule" "static" {
  listener_arn = aws_lb_listener.http.arn
  priority     = 10

  action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.web.arn
  }

  condition {
    path_pattern {
      values = ["/static/*"]
    }
  }
}
