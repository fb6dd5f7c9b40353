resource "aws_route53_zone" "main" {
  name = "does-not-exist.example.com"
  tags = { Team = "names" }
}

resource "aws_route53_record" "www" {
  zone_id = aws_route53_zone.main.zone_id
  name    = "www.does-not-exist.example.com"
  type    = "A"
  ttl     = 300
  records = ["192.0.2.10"]
}

resource "aws_route53_health_check" "site" {
  fqdn              = "site.example.com"
  port              = 443
  type              = "HTTPS"
  resource_path     = "/health"
  failure_threshold = 3
  request_interval  = 30
}

resource "aws_route53_delegation_set" "main" {
  reference_name = "dns-servers"
}

resource "aws_cloudfront_origin_access_control" "site" {
  name                              = "dns-site"
  origin_access_control_origin_type = "s3"
  signing_behavior                  = "always"
  signing_protocol                  = "sigv4"
}

resource "aws_wafv2_ip_set" "office" {
  name               = "dns-office"
  scope              = "REGIONAL"
  ip_address_version = "IPV4"
  addresses          = ["192.0.2.0/24"]
}

resource "aws_wafv2_regex_pattern_set" "robots" {
  name  = "dns-robots"
  scope = "REGIONAL"

  regular_expression {
    regex_string = "crawler"
  }
}

resource "aws_wafv2_web_acl" "site" {
  name  = "dns-firewall"
  scope = "REGIONAL"

  default_action {
    allow {}
  }

  visibility_config {
    cloudwatch_metrics_enabled = false
    metric_name                = "firewall"
    sampled_requests_enabled   = false
  }
}
