resource "azurerm_servicebus_queue" "jobs" {
  max_delivery_count = 3
}
