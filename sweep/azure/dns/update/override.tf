resource "azurerm_dns_a_record" "www" {
  records = ["192.0.2.20"]
}
