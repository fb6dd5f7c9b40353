"""Changes that would undo themselves, with the AWS provider on moto."""

import json
import time
import unittest

from clouds.faults import action_of, faulty
from clouds.project import APPLY, on_aws
from stage.aws import aws
from stage.front import Answer

ROLE = """
resource "aws_iam_role" "{label}" {{
  name                  = "{name}"
  path                  = "{path}"
  force_detach_policies = true
  assume_role_policy = jsonencode({{
    Version   = "2012-10-17"
    Statement = [{{ Effect = "Allow", Action = "sts:AssumeRole", Principal = {{ Service = "ec2.amazonaws.com" }} }}]
  }})
}}
resource "aws_iam_policy" "reader" {{
  name = "{name}-reader"
  policy = jsonencode({{
    Version   = "2012-10-17"
    Statement = [{{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }}]
  }})
}}
resource "aws_iam_role_policy_attachment" "reader" {{
  role       = aws_iam_role.{label}.{attribute}
  policy_arn = aws_iam_policy.reader.arn
}}
"""
GROUP = """
variable "name" { default = "web" }
resource "aws_vpc" "main" { cidr_block = "10.7.0.0/16" }
resource "aws_subnet" "main" {
  vpc_id     = aws_vpc.main.id
  cidr_block = "10.7.1.0/24"
}
resource "aws_security_group" "web" {
  name   = var.name
  vpc_id = aws_vpc.main.id
  timeouts { delete = "1s" }
}
resource "aws_network_interface" "web" {
  subnet_id       = aws_subnet.main.id
  security_groups = [aws_security_group.web.id]
}
"""
IN_USE = (
    "<Response><Errors><Error><Code>DependencyViolation</Code><Message>in use</Message></Error></Errors></Response>"
)
VPC = 'resource "aws_vpc" "main" { cidr_block = "10.8.0.0/16" }'
ELSEWHERE = "A provider looks for its objects in another place"


def role(name, label="app", path="/", attribute="name"):
    return ROLE.format(name=name, label=label, path=path, attribute=attribute)


def attached(name):
    policies = aws().client("iam").list_attached_role_policies(RoleName=name)["AttachedPolicies"]
    return [it["PolicyName"] for it in policies]


class Roles(unittest.TestCase):
    def change(self, before, after):
        project = on_aws(aws().front, before)
        project.run(APPLY)
        project.write("main.tf", after)
        with faulty(aws().front, lambda it: time.sleep(action_of(it) == "DeleteRole")):
            output = " ".join(project.run(APPLY).split())
        project.run("plan -detailed-exitcode")
        return output

    def test_a_renamed_role_is_deleted_first_and_gets_its_attachment_back(self):
        output = self.change(role("renamed", label="before"), role("renamed", label="after"))
        self.assertIn("moved { from = aws_iam_role.before to = aws_iam_role.after }", output)
        self.assertEqual(attached("renamed"), ["renamed-reader"])

    def test_a_replaced_role_gets_its_attachment_back(self):
        output = self.change(role("replaced"), role("replaced", path="/service/"))
        self.assertIn("Deleting aws_iam_role.app may take along aws_iam_role_policy_attachment.reader.", output)
        self.assertEqual(attached("replaced"), ["replaced-reader"])

    def test_an_attachment_is_not_kept_though_the_id_of_its_new_role_is_the_same(self):
        output = self.change(role("by-id", attribute="id"), role("by-id", attribute="id", path="/service/"))
        self.assertNotIn("Kept", output)
        self.assertEqual(attached("by-id"), ["by-id-reader"])


class Groups(unittest.TestCase):
    def test_a_group_in_use_is_replaced_by_creating_first(self):
        front = aws().front
        project = on_aws(front, GROUP)
        project.run(APPLY)

        def refuse(request):
            is_free = any(action_of(it) == "ModifyNetworkInterfaceAttribute" for it in front.requests)
            if action_of(request) == "DeleteSecurityGroup" and not is_free:
                return Answer(400, IN_USE.encode())
            return None

        with faulty(front, refuse):
            self.assertIn("its successor is created first", project.run(f"{APPLY} -var name=front"))
        within = [{"Name": "vpc-id", "Values": [project.stored("aws_vpc.main")["attributes"]["id"]]}]
        groups = aws().client("ec2").describe_security_groups(Filters=within)["SecurityGroups"]
        self.assertCountEqual([it["GroupName"] for it in groups], ["default", "front"])


class Regions(unittest.TestCase):
    def setUp(self):
        self.project = on_aws(aws().front, VPC)
        self.project.run(APPLY)
        self.vpc = self.project.stored("aws_vpc.main")["attributes"]["id"]

    def configure(self, **settings):
        document = json.loads((self.project.path / "provider.tf.json").read_text())
        document["provider"]["aws"] |= settings
        self.project.write("provider.tf.json", json.dumps(document))

    def test_another_region_stops_each_command_until_the_user_lets_go(self):
        self.configure(region="us-west-2")
        for command in [APPLY, "destroy -auto-approve", "refresh"]:
            output = self.project.fail(command)
            self.assertIn(ELSEWHERE, output)
            self.assertIn('has the region "us-west-2", but its objects are in "us-east-1"', output)
        self.assertEqual(self.project.stored("aws_vpc.main")["attributes"]["id"], self.vpc)
        self.project.run("state rm aws_vpc.main")
        self.assertIn("1 added", self.project.run(APPLY))

    def test_a_region_from_the_environment_is_known_without_an_earlier_apply(self):
        (self.project.path / "terraform.tfstate.recent").unlink()
        self.configure(region=None)
        self.project.env["AWS_REGION"] = "eu-west-1"
        self.assertIn(ELSEWHERE, self.project.fail("plan"))

    def test_a_deleted_object_is_made_again_unless_the_credentials_have_changed_too(self):
        aws().client("ec2").delete_vpc(VpcId=self.vpc)
        self.assertIn("1 to add", self.project.run("plan"))
        self.configure(access_key="OTHER", secret_key="secret/of+OTHER")
        self.assertIn("has another access_key than at the last apply", self.project.fail("plan"))

    def test_new_credentials_that_find_the_objects_stop_nothing(self):
        self.configure(access_key="OTHER", secret_key="secret/of+OTHER")
        self.project.run(APPLY)
        aws().client("ec2").delete_vpc(VpcId=self.vpc)
        self.assertIn("1 to add", self.project.run("plan"))
