resource "azurerm_resource_group" "main" {
  name     = "messaging-group"
  location = "westeurope"
}

resource "azurerm_servicebus_namespace" "main" {
  name                = "messaging-orders"
  resource_group_name = azurerm_resource_group.main.name
  location            = azurerm_resource_group.main.location
  sku                 = "Standard"
}

resource "azurerm_servicebus_queue" "jobs" {
  name         = "jobs"
  namespace_id = azurerm_servicebus_namespace.main.id
}

resource "azurerm_servicebus_topic" "news" {
  name         = "news"
  namespace_id = azurerm_servicebus_namespace.main.id
}

resource "azurerm_eventgrid_topic" "placed" {
  name                = "messaging-placed"
  resource_group_name = azurerm_resource_group.main.name
  location            = azurerm_resource_group.main.location
}
