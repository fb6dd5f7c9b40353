"""When the answer to a create is lost, firma takes nothing foreign, makes nothing twice, and hands on no gap."""

import unittest

from clouds.faults import apply_until_killed, faulty
from clouds.mocks import ServiceAccountKeys, Things
from clouds.project import APPLY, on_aws, on_google, on_rest
from stage.aws import aws
from stage.front import Answer

SECRET = """
resource "aws_secretsmanager_secret" "db" {
  name                    = "db-password"
  recovery_window_in_days = 0
}
"""

USER = 'resource "aws_iam_user" "deploy" { name = "deploy" }'

THING = """
resource "restapi_object" "thing" {
  path = "/things"
  data = jsonencode({ name = "one" })
}
"""

KEY = """
resource "google_service_account_key" "ci" {
  service_account_id = "projects/demo/serviceAccounts/ci@demo.iam.gserviceaccount.com"
}
resource "terraform_data" "handed_on" {
  input = google_service_account_key.ci.private_key
}
"""

FAILING = """
resource "terraform_data" "failing" {
  provisioner "local-exec" { command = "false" }
}
"""


class ForeignObjects(unittest.TestCase):
    def test_an_older_twin_is_neither_adopted_nor_destroyed(self):
        secrets = aws().client("secretsmanager")
        secrets.create_secret(Name="db-password", SecretString="theirs")
        project = on_aws(aws().front, SECRET)
        apply_until_killed(project, aws().front, "CreateSecret", reaches_cloud=True)
        # An error elsewhere ends the run before the round that would tell of the doubt.
        project.write("more.tf", FAILING)
        self.assertIn("Error: The create of aws_secretsmanager_secret.db is in doubt", project.fail(APPLY))
        self.assertEqual(project.stored("aws_secretsmanager_secret.db"), {})
        project.attempt("destroy -auto-approve")
        self.assertEqual(secrets.get_secret_value(SecretId="db-password")["SecretString"], "theirs")

    def test_an_old_intent_does_not_delete_what_another_folder_made_later(self):
        first = on_aws(aws().front, USER)
        apply_until_killed(first, aws().front, "CreateUser", reaches_cloud=False)
        first.write("main.tf", "")
        on_aws(aws().front, USER).run(APPLY)
        _, output = first.attempt(APPLY)
        self.assertIn("deploy", [user["UserName"] for user in aws().client("iam").list_users()["Users"]], output)
        self.assertEqual(first.stored("aws_iam_user.deploy"), {})


class OurObjects(unittest.TestCase):
    def test_a_create_behind_a_bad_gateway_is_not_made_twice(self):
        cloud = Things()

        def lose_answer(request):
            answer = cloud.front.serve(request)
            return Answer(502, b"Bad Gateway") if request.method == "POST" else answer

        project = on_rest(cloud.front, THING)
        with faulty(cloud.front, lose_answer):
            project.attempt(APPLY)
        self.assertEqual(list(cloud.things), ["1"])
        status, output = project.attempt(APPLY)
        self.assertEqual(list(cloud.things), ["1"], output)
        if status:
            self.assertIn("in doubt", output)
        else:
            self.assertEqual(project.stored("restapi_object.thing")["attributes"]["id"], "1")

    def test_a_key_is_not_handed_on_without_the_secret_that_only_its_create_told(self):
        cloud = ServiceAccountKeys()
        project = on_google(cloud.front, KEY)
        status, output = project.attempt(APPLY)
        self.assertGreaterEqual(cloud.reads, 2, output)
        key, handed_on = project.stored("google_service_account_key.ci"), project.stored("terraform_data.handed_on")
        if status:
            self.assertEqual(handed_on, {})
            is_remembered = key.get("status") == "tainted" or "google_service_account_key.ci" in project.run("journal")
            self.assertTrue(is_remembered, output)
        else:
            self.assertEqual(handed_on["attributes"]["input"], {"value": cloud.SECRET, "type": "string"}, output)
            self.assertEqual(list(cloud.keys), [key["attributes"]["id"]])
