"""The log that a user asks for takes nothing from firma's evidence, and shows no secret that firma learns."""

import unittest

from clouds.faults import apply_until_killed
from clouds.mocks import CloudFormation
from clouds.project import APPLY, on_aws
from stage.aws import aws, secret_of

STACK = """
resource "aws_cloudformation_stack" "app" {
  name = "app"
  template_body = jsonencode({
    Resources = { Box = { Type = "AWS::EC2::Instance", Properties = { ImageId = "ami-bad" } } }
  })
}
"""

LOOKUP = 'data "aws_secretsmanager_secret_version" "theirs" { secret_id = "logged" }'


class Logging(unittest.TestCase):
    def test_the_evidence_is_there_though_the_user_turns_its_lines_off(self) -> None:
        """Only the logged answer shows that the stack was rolled back."""
        cloud = CloudFormation()
        project = on_aws(cloud.front, STACK)
        project.env |= {"TF_LOG": "trace", "TF_LOG_PATH": "log", "TF_LOG_SDK": "off", "TF_LOG_PROVIDER_AWS": "warn"}
        apply_until_killed(project, cloud.front, "CreateStack", reaches_cloud=True)
        self.assertIn("failed state", project.fail(APPLY))
        log = (project.path / "log").read_text()
        self.assertIn("] provider.terraform-provider-aws", log)
        self.assertNotIn("HTTP Request Sent", log)
        self.assertNotIn("] sdk.proto", log)

    def test_a_secret_in_the_clouds_answer_is_hidden(self) -> None:
        aws().client("secretsmanager").create_secret(Name="logged", SecretString='known-only-to "the cloud"')
        project = on_aws(aws().front, LOOKUP)
        project.env |= {"TF_LOG_PROVIDER": "trace", "TF_LOG_PATH": "log"}
        project.run("plan")
        log = (project.path / "log").read_text()
        self.assertRegex(log, r"SecretString\W+\(secret value\)")
        self.assertNotIn("known-only-to", log)
        self.assertNotIn(secret_of("TRUST"), log)
