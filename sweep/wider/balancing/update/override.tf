resource "aws_lb_target_group" "web" {
  deregistration_delay = 30
}

resource "aws_lb_listener_rule" "static" {
  condition {
    path_pattern {
      values = ["/assets/*"]
    }
  }
}
