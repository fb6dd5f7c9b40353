# The credentials come from the environment.
provider "azurerm" {
  environment   = "mock"
  metadata_host = "management.azure.test"

  features {
    # The mock has only the resource manager's side of a storage account.
    storage {
      data_plane_available = false
    }
  }
}
