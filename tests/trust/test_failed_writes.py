"""A write that failed is reported in the provider's words, is not sent again, and holds back what depends on it."""

import unittest

from clouds.faults import action_of, apply_until_killed, faulty
from clouds.mocks import CloudFormation, CloudRun
from clouds.project import APPLY, dependent_on, on_aws, on_google
from stage.aws import aws, error
from stage.front import Answer

SERVICE = """
variable "tag" {}
resource "google_cloud_run_v2_service" "web" {
  name                = "web"
  location            = "europe-west1"
  deletion_protection = false
  template {
    containers { image = "gcr.io/demo/web:${var.tag}" }
  }
}
""" + dependent_on("google_cloud_run_v2_service.web", "var.tag")

STACK = """
variable "image" {}
resource "aws_cloudformation_stack" "app" {
  name = "app"
  template_body = jsonencode({
    Resources = { Box = { Type = "AWS::EC2::Instance", Properties = { ImageId = var.image } } }
  })
}
""" + dependent_on("aws_cloudformation_stack.app", "var.image")

PAGE = """
variable "text" {}
resource "aws_s3_object" "page" {
  bucket  = "site"
  key     = "getting-started/404.html"
  content = var.text
}
""" + dependent_on("aws_s3_object.page", "var.text")

GROUP = 'resource "aws_security_group" "closed" { name = "closed" }' + dependent_on("aws_security_group.closed")

DEPENDENT_RAN = "terraform_data.dependent: Creat"


class Rollout(unittest.TestCase):
    def setUp(self):
        self.cloud = CloudRun()
        self.project = on_google(self.cloud.front, SERVICE)

    def roll_out_missing_image(self):
        output = self.project.fail(f"{APPLY} -var tag=typo")
        self.assertIn("Image 'gcr.io/demo/web:typo' not found", output)
        self.assertNotIn(DEPENDENT_RAN, output)
        self.assertEqual(self.cloud.rollouts.count("gcr.io/demo/web:typo"), 1)

    def test_a_failed_first_rollout_is_tainted(self):
        self.roll_out_missing_image()
        self.assertEqual(self.project.stored("google_cloud_run_v2_service.web").get("status"), "tainted")

    def test_a_rollout_that_fails_after_a_kill_is_not_adopted_as_whole(self):
        self.project.env["TF_VAR_tag"] = "typo"
        apply_until_killed(self.project, self.cloud.front, "POST", reaches_cloud=True)
        output = self.project.fail(APPLY)
        self.assertIn("failed state", output)
        self.assertNotIn(DEPENDENT_RAN, output)
        self.assertEqual(self.cloud.rollouts, ["gcr.io/demo/web:typo"])

    def test_a_rollout_that_succeeds_after_a_kill_is_adopted(self):
        self.project.env["TF_VAR_tag"] = "good"
        apply_until_killed(self.project, self.cloud.front, "POST", reaches_cloud=True)
        self.assertIn(DEPENDENT_RAN, self.project.run(APPLY))
        self.assertEqual(self.cloud.rollouts, ["gcr.io/demo/web:good"])

    def test_a_failed_later_rollout_fails_the_apply(self):
        self.project.run(f"{APPLY} -var tag=good")
        self.roll_out_missing_image()


class Stack(unittest.TestCase):
    def setUp(self):
        self.cloud = CloudFormation()
        self.project = on_aws(self.cloud.front, STACK)

    def roll_back(self):
        output = self.project.fail(f"{APPLY} -var image=ami-bad")
        self.assertIn(CloudFormation.REASON, output)
        self.assertNotIn(DEPENDENT_RAN, output)

    def test_a_create_that_is_rolled_back_is_tainted(self):
        self.roll_back()
        self.assertEqual(self.project.stored("aws_cloudformation_stack.app").get("status"), "tainted")
        self.assertEqual(self.cloud.writes, ["CreateStack"])

    def test_a_create_that_is_rolled_back_after_a_kill_is_not_adopted_as_whole(self):
        """No attribute holds the stack's status, so only the logged answer shows it."""
        self.project.env["TF_VAR_image"] = "ami-bad"
        apply_until_killed(self.project, self.cloud.front, "CreateStack", reaches_cloud=True)
        output = self.project.fail(APPLY)
        self.assertIn("failed state", output)
        self.assertNotIn(DEPENDENT_RAN, output)
        self.assertEqual(self.cloud.writes, ["CreateStack"])

    def test_an_update_that_is_rolled_back_is_not_sent_again(self):
        self.project.run(f"{APPLY} -var image=ami-good")
        self.project.env["FIRMA_CONVERGE_TIMEOUT"] = "20s"  # Time enough to be tempted into a second try.
        self.roll_back()
        self.assertEqual(self.cloud.writes, ["CreateStack", "UpdateStack"])


class Refusal(unittest.TestCase):
    def test_a_refused_upload_fails_whatever_its_key_says(self):
        aws().client("s3").create_bucket(Bucket="site")
        project = on_aws(aws().front, PAGE)
        project.run(f"{APPLY} -var text=old")
        with faulty(aws().front, lambda request: error(403, "AccessDenied") if request.method == "PUT" else None):
            output = project.fail(f"{APPLY} -var text=new")
        self.assertIn("AccessDenied", output)
        self.assertNotIn(DEPENDENT_RAN, output)
        self.assertEqual([request.method for request in aws().front.requests].count("PUT"), 1)
        # No read returns the content, so the state must not have it as written.
        project.run(f"{APPLY} -var text=new")
        page = aws().client("s3").get_object(Bucket="site", Key="getting-started/404.html")
        self.assertEqual(page["Body"].read(), b"new")

    def test_a_group_whose_create_is_killed_before_the_revoke_is_finished(self):
        project = on_aws(aws().front, GROUP.replace('name = "closed"', 'name = "cut-short"'))
        apply_until_killed(project, aws().front, "RevokeSecurityGroupEgress", reaches_cloud=False)
        project.run(APPLY)
        named = [{"Name": "group-name", "Values": ["cut-short"]}]
        groups = aws().client("ec2").describe_security_groups(Filters=named)["SecurityGroups"]
        self.assertEqual([group["IpPermissionsEgress"] for group in groups], [[]])

    def test_a_group_that_keeps_its_open_egress_is_not_whole(self):
        refused = []

        def refuse_once(request):
            if action_of(request) != "RevokeSecurityGroupEgress" or refused:
                return None
            refused.append(group := request.form["GroupId"])
            text = f"<Code>InvalidGroup.NotFound</Code><Message>The security group '{group}' does not exist</Message>"
            return Answer(400, f"<Response><Errors><Error>{text}</Error></Errors></Response>".encode())

        project = on_aws(aws().front, GROUP)
        with faulty(aws().front, refuse_once):
            status, output = project.attempt(APPLY)
        self.assertTrue(refused, output)
        stored = project.stored("aws_security_group.closed")
        if status:
            self.assertIn("InvalidGroup.NotFound", output)
            self.assertNotIn(DEPENDENT_RAN, output)
            self.assertEqual(stored.get("status"), "tainted")
            project.run(APPLY)
        groups = aws().client("ec2").describe_security_groups(Filters=[{"Name": "group-name", "Values": ["closed"]}])
        self.assertEqual([group["IpPermissionsEgress"] for group in groups["SecurityGroups"]], [[]])
