resource "azurerm_log_analytics_workspace" "main" {
  retention_in_days = 90
}

resource "azurerm_service_plan" "web" {
  sku_name = "B2"
}

resource "azurerm_monitor_action_group" "oncall" {
  enabled = false
}
