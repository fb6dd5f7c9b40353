resource "azurerm_resource_group" "main" {
  name     = "identity-group"
  location = "westeurope"
}

resource "azurerm_user_assigned_identity" "app" {
  name                = "identity-app"
  resource_group_name = azurerm_resource_group.main.name
  location            = azurerm_resource_group.main.location
}

resource "azurerm_federated_identity_credential" "ci" {
  name      = "identity-pipeline"
  parent_id = azurerm_user_assigned_identity.app.id
  audience  = ["api://AzureADTokenExchange"]
  issuer    = "https://ci.example.com"
  subject   = "repo:shop:main"
}

# The provider chooses the name.
resource "azurerm_role_assignment" "reader" {
  scope              = azurerm_resource_group.main.id
  role_definition_id = "/providers/Microsoft.Authorization/roleDefinitions/acdd72a7-3385-48ef-bd42-f606fba81ae7"
  principal_id       = azurerm_user_assigned_identity.app.principal_id
}
