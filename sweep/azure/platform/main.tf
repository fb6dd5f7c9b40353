resource "azurerm_resource_group" "main" {
  name     = "platform-group"
  location = "westeurope"
}

resource "azurerm_log_analytics_workspace" "main" {
  name                = "platform-logs"
  resource_group_name = azurerm_resource_group.main.name
  location            = azurerm_resource_group.main.location
  retention_in_days   = 30
}

resource "azurerm_container_registry" "images" {
  name                = "platformimages"
  resource_group_name = azurerm_resource_group.main.name
  location            = azurerm_resource_group.main.location
  sku                 = "Basic"
}

resource "azurerm_service_plan" "web" {
  name                = "platform-plan"
  resource_group_name = azurerm_resource_group.main.name
  location            = azurerm_resource_group.main.location
  os_type             = "Linux"
  sku_name            = "B1"
}

resource "azurerm_monitor_action_group" "oncall" {
  name                = "platform-oncall"
  resource_group_name = azurerm_resource_group.main.name
  short_name          = "oncall"
}
