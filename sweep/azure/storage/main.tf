resource "azurerm_resource_group" "main" {
  name     = "storage-does-not-exist"
  location = "westeurope"
}

resource "azurerm_storage_account" "main" {
  name                     = "storagenotfound"
  resource_group_name      = azurerm_resource_group.main.name
  location                 = azurerm_resource_group.main.location
  account_tier             = "Standard"
  account_replication_type = "LRS"
}

resource "azurerm_storage_container" "site" {
  name               = "site"
  storage_account_id = azurerm_storage_account.main.id
}

resource "azurerm_managed_disk" "data" {
  name                 = "storage-disk"
  resource_group_name  = azurerm_resource_group.main.name
  location             = azurerm_resource_group.main.location
  storage_account_type = "Standard_LRS"
  create_option        = "Empty"
  disk_size_gb         = 4
}
