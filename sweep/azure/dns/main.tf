resource "azurerm_resource_group" "main" {
  name     = "dns-group"
  location = "westeurope"
}

resource "azurerm_dns_zone" "main" {
  name                = "does-not-exist.example.com"
  resource_group_name = azurerm_resource_group.main.name
}

resource "azurerm_dns_a_record" "www" {
  name                = "www"
  resource_group_name = azurerm_resource_group.main.name
  zone_name           = azurerm_dns_zone.main.name
  ttl                 = 300
  records             = ["192.0.2.10"]
}

resource "azurerm_private_dns_zone" "inside" {
  name                = "inside.example.com"
  resource_group_name = azurerm_resource_group.main.name
}
