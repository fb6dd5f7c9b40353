resource "aws_route53_zone" "main" {
  comment = "Holds the public names"
}

resource "aws_route53_record" "www" {
  records = ["192.0.2.20"]
}

resource "aws_route53_health_check" "site" {
  resource_path = "/ready"
}

resource "aws_wafv2_ip_set" "office" {
  addresses = ["192.0.2.0/24", "198.51.100.0/24"]
}
