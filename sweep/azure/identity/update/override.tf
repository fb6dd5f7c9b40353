resource "azurerm_user_assigned_identity" "app" {
  tags = { Desk = "upstairs" }
}

resource "azurerm_federated_identity_credential" "ci" {
  subject = "repo:shop:release"
}
