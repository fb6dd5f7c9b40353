resource "aws_appconfig_application" "flags" {
  description = "Turns features on"
}

resource "aws_resourcegroups_group" "app" {
  description = "All of the shop"
}
