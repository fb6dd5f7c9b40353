resource "azurerm_virtual_network" "main" {
  address_space = ["10.0.0.0/16", "10.1.0.0/16"]
}

resource "azurerm_subnet" "web" {
  service_endpoints = ["Microsoft.Storage"]
}

resource "azurerm_network_security_rule" "https" {
  destination_port_range = "8443"
}

resource "azurerm_route" "out" {
  next_hop_type = "None"
}

resource "azurerm_public_ip" "front" {
  tags = { Allowlisted = "by the bank" }
}
