resource "aws_codebuild_project" "app" {
  name         = "delivery-build"
  service_role = "arn:aws:iam::123456789012:role/service-role/delivery"

  artifacts {
    type = "NO_ARTIFACTS"
  }

  environment {
    compute_type = "BUILD_GENERAL1_SMALL"
    image        = "aws/codebuild/standard:7.0"
    type         = "LINUX_CONTAINER"
  }

  source {
    type     = "S3"
    location = "delivery-sources/app.zip"
  }
}

resource "aws_codedeploy_app" "app" {
  name = "delivery-deploy"
}

resource "aws_appconfig_application" "flags" {
  name = "delivery-flags"
}

resource "aws_appconfig_configuration_profile" "flags" {
  application_id = aws_appconfig_application.flags.id
  name           = "delivery-profile"
  location_uri   = "hosted"
}

resource "aws_resourcegroups_group" "app" {
  name = "delivery-group"

  resource_query {
    query = jsonencode({
      ResourceTypeFilters = ["AWS::AllSupported"]
      TagFilters          = [{ Key = "App", Values = ["shop"] }]
    })
  }
}

resource "aws_guardduty_detector" "main" {
  enable = true
}
