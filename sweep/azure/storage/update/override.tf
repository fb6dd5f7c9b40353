resource "azurerm_resource_group" "main" {
  tags = { Team = "archives" }
}

resource "azurerm_storage_account" "main" {
  access_tier = "Cool"
}

resource "azurerm_storage_container" "site" {
  metadata = { stage = "published" }
}

resource "azurerm_managed_disk" "data" {
  tags = { Backup = "weekly" }
}
