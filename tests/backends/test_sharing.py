"""What every backend promises to those who share a state."""

import json
import os
import re
import shutil
import signal
import threading
import unittest
from base64 import b64encode
from contextlib import ExitStack, closing
from uuid import uuid4

from stage.aws import aws, secret_of
from stage.azure import azure
from stage.consul import consul
from stage.folder import Folder
from stage.front import Answer, Front, as_json
from stage.google import google
from stage.hcp import hcp
from stage.kubernetes import kubernetes
from stage.lab import FIRMA, PATIENCE, TERRAFORM, on_request, wait_until
from stage.postgres import postgres
from stage.rest import rest

ITEMS = """
variable "n" { default = 1 }
resource "terraform_data" "item" {
  count = var.n
  input = "größe ${count.index}"
}
output "ids" { value = terraform_data.item[*].id }
"""
NETWORK = """
terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "2.70.0" }
  }
}
provider "aws" {
  region                      = "us-east-1"
  access_key                  = "PROVIDER"
  secret_key                  = "%(secret)s"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  skip_get_ec2_platforms      = true
  endpoints {
    ec2 = "%(url)s"
    iam = "%(url)s"
    sts = "%(url)s"
  }
}
resource "aws_vpc" "this" {
  cidr_block = "10.0.0.0/16"
  tags       = { Name = "%(name)s" }
}
resource "aws_iam_user" "first" { name = "%(name)s-${aws_vpc.this.id}" }
resource "aws_iam_user" "second" { name = "${aws_iam_user.first.name}-second" }
"""
# Holds an apply up, after its changes, until this address answers.
PAUSE = """
data "terraform_remote_state" "pause" {
  backend    = "http"
  config     = { address = "%s" }
  depends_on = [terraform_data.item]
}
"""
APPLY = "apply -auto-approve"
QUESTION = "Enter a value"


def lock_id(output):
    """For HCP Terraform, Terraform gives it in quotes, and then another that is of no use."""
    return re.search(r'\bID: +"?([^\s"]+)', output)[1]


def large_state(size):
    """One of a new lineage, which cannot be compressed to less than `size`."""
    outputs = {"noise": {"value": b64encode(os.urandom(size)).decode(), "type": "string"}}
    return {"version": 4, "terraform_version": "1.15.5", "serial": 1, "lineage": str(uuid4()), "outputs": outputs}


def uploads_state(request):
    return request.method in ("PUT", "POST") and b'"terraform_version"' in request.body


def uploads_objects(request):
    """The state that a first apply stores before it changes anything has none."""
    return uploads_state(request) and b'"instances"' in request.body


class Sharing:
    """A subclass has `place`, which gives a new backend."""

    has_workspaces = True
    has_room_for_journal = True
    odd_name = "a+b"

    def setUp(self):
        self.backend = self.place()
        self.folder = Folder(self.backend, ITEMS)
        if self.backend.front:
            self.backend.front.reset()
            self.addCleanup(self.backend.front.reset)

    def test_takes_turns_with_terraform_and_is_kept_out_by_its_lock(self):
        # Each tool works in the folder that the other has initialized.
        folders = {FIRMA: self.folder, TERRAFORM: self.folder.copy()}
        folders[FIRMA].run("init", TERRAFORM)
        folders[TERRAFORM].run("init")
        for n, (holder, other) in enumerate([(FIRMA, TERRAFORM), (TERRAFORM, FIRMA), (FIRMA, TERRAFORM)], 1):
            with folders[holder].start(f"apply -var n={n}", holder) as run:
                run.wait_for(QUESTION)
                self.assertIn("Error acquiring the state lock", folders[other].fail("plan", other))
                self.assertIn("1 added, 0 changed, 0 destroyed", run.finish("yes\n"))
            folders[other].run(f"plan -detailed-exitcode -var n={n}", other)

    def test_doctor_needs_no_init_and_no_lock_and_only_reads(self):
        self.folder.run("init")
        self.folder.run(APPLY)
        with self.folder.start("apply -var n=2") as run:
            run.wait_for(QUESTION)
            if front := self.backend.front:
                front.reset()
            output = Folder(self.backend, ITEMS).run(f"doctor -compare={TERRAFORM}")
            self.assertRegex(output, r"(?s)plans the same.*: 1 instance.*0 to add")
            if front:
                # DynamoDB's reads are POSTs too.
                others = (each for each in front.requests if each.method not in ("GET", "HEAD"))
                self.assertLessEqual({each.headers["X-Amz-Target"] for each in others}, {"DynamoDB_20120810.GetItem"})
            run.finish("yes\n")

    def test_twenty_racing_runs_lose_no_update(self):
        self.folder.write("main.tf", 'resource "terraform_data" "item" { count = 20 }')
        self.folder.run("init")
        lines = [f"{APPLY} -lock-timeout=5m -target=terraform_data.item[{n}]" for n in range(20)]
        with ExitStack() as stack:
            runs = [stack.enter_context(self.folder.copy().start(line)) for line in lines]
            made = [re.search(r"Creation complete.*\[id=(\S+)\]", run.finish())[1] for run in runs]
        stored = self.folder.state()["resources"][0]["instances"]
        self.assertEqual(made, [each["attributes"]["id"] for each in stored])

    def test_a_killed_tree_is_finished_with_no_duplicate(self):
        cloud, name, sent, killed = aws(), uuid4().hex[:8], threading.Event(), threading.Event()

        def lose_the_answer(request):
            if request.form.get("Action") == "CreateUser":
                cloud.front.serve(request)
                sent.set()
                killed.wait(PATIENCE)
                return Answer(0)

        main = NETWORK % {"url": cloud.front.url, "secret": secret_of("PROVIDER"), "name": name}
        folder = Folder(self.backend, main)
        folder.run("init")
        cloud.front.fault = lose_the_answer
        self.addCleanup(cloud.front.reset)
        with folder.start(APPLY) as run:
            self.assertTrue(sent.wait(PATIENCE), run.log.read_text())
        killed.set()
        cloud.front.reset()
        if self.has_room_for_journal:
            shutil.rmtree(folder.home)
            folder = Folder(self.backend, main)
            folder.run("init")
            self.clear_the_lock_of_another_machine(folder)
        folder.run(APPLY)

        [vpc] = cloud.client("ec2").describe_vpcs(Filters=[{"Name": "tag:Name", "Values": [name]}])["Vpcs"]
        users = [each["UserName"] for each in cloud.client("iam").list_users()["Users"] if name in each["UserName"]]
        stored = [each["instances"][0]["attributes"]["id"] for each in folder.state()["resources"]]
        self.assertEqual(sorted(stored), sorted([vpc["VpcId"], *users]))
        self.assertEqual([each.form.get("Action") for each in cloud.front.requests].count("CreateUser"), 1)

    def clear_the_lock_of_another_machine(self, folder):
        refusal = folder.fail("plan")
        self.assertIn("has no lock with the ID", folder.fail(f"force-unlock -force {uuid4()}"))
        folder.run(f"force-unlock -force {lock_id(refusal)}")

    def test_a_dead_run_on_this_machine_does_not_block(self):
        self.folder.run("init")
        with self.folder.start("apply") as run:
            run.wait_for(QUESTION)
        self.folder.copy().run(f"{APPLY} -lock-timeout=10s")

    def test_a_run_whose_command_was_killed_is_waited_for(self):
        asked, go_on = threading.Event(), threading.Event()

        def pause(_):
            asked.set()
            go_on.wait(PATIENCE)
            return as_json({"version": 4})

        self.folder.run("init")
        other = self.folder.copy()
        with closing(Front(pause)) as server:
            self.folder.write("pause.tf", PAUSE % server.url)
            with self.folder.start(APPLY) as killed:
                self.assertTrue(asked.wait(PATIENCE))
                killed.process.kill()
                killed.process.wait()
                with other.start(APPLY) as run:
                    try:
                        run.wait_for("Waiting for a killed run")
                    finally:
                        go_on.set()
                    self.assertIn("0 added", run.finish())

    def test_an_interrupt_releases_the_lock(self):
        self.folder.run("init")
        with self.folder.start("apply") as run:
            run.wait_for(QUESTION)
            run.process.send_signal(signal.SIGINT)
            run.wait_for("Interrupted")
            run.finish(status=1)
        self.assertEqual(list(self.folder.temporary.iterdir()), [])
        self.assertNotIn("dead run", self.folder.run("plan"))

    def test_a_plan_whose_state_has_changed_makes_nothing(self):
        self.folder.run("init")
        with self.folder.start("apply -lock=false") as late:
            late.wait_for(QUESTION)
            self.folder.copy().run(APPLY)
            newer = self.folder.state()
            output = " ".join(late.finish("yes\n", status=1).split())
        self.assertIn("has been changed since this run read it", output)
        self.assertNotIn("Creation complete", output)
        self.assertEqual(self.folder.state(), newer)

    def test_a_state_that_changes_during_an_apply_is_not_overwritten(self):
        self.folder.run("init")
        self.folder.run(APPLY)
        other = self.folder.copy()
        newer = other.state() | {"serial": 100, "outputs": {"theirs": {"value": "kept", "type": "string"}}}
        other.write("newer", json.dumps(newer))

        def push():
            """It is itself refused if it races with a save of the apply."""
            with other.start("state push newer") as run:
                return run.process.wait() == 0

        def pause(_):
            wait_until(push, "the push")
            return as_json(newer)

        with closing(Front(pause)) as server:
            self.folder.write("pause.tf", PAUSE % server.url)
            output = self.folder.fail(f"{APPLY} -lock=false -var n=2")
        self.assertIn("has been changed since this run read it", output)
        self.assertIn("is newer", self.folder.fail("state push errored.tfstate"))
        self.assertEqual(other.run("output -raw theirs", TERRAFORM), "kept")

    def test_states_move_in_and_out_with_their_workspaces(self):
        folder, names = Folder(None, ITEMS), ["default", self.odd_name] if self.has_workspaces else ["default"]
        states = {}
        for name in names:
            folder.run(f"workspace select -or-create {name}")
            folder.run(APPLY)
            states[name] = folder.state()
        folder.choose(self.backend)
        folder.run("init -force-copy")
        self.assertEqual(json.loads(folder.run("state pull", TERRAFORM))["outputs"], states[names[-1]]["outputs"])

        config = json.dumps(self.backend.arguments)
        source = f'backend = "{self.backend.type}"\nworkspace = "{names[-1]}"\nconfig = {config}'
        reader = Folder(None, 'output "ids" { value = data.terraform_remote_state.a.outputs.ids }', **self.backend.env)
        reader.write("data.tf", f'data "terraform_remote_state" "a" {{\n{source}\n}}')
        reader.run(APPLY)
        self.assertEqual(reader.state()["outputs"], states[names[-1]]["outputs"])

        if self.has_workspaces:
            folder.run("workspace new theirs", TERRAFORM)
            folder.run("workspace new ours")
            listed = folder.run("workspace list")
            self.assertIn(f"  default\n  {self.odd_name}\n* ours\n  theirs\n\n", listed)
            # Terraform does not sort those of Consul, and warns of DynamoDB.
            theirs = re.findall(r"(?m)^[ *] \S+$", folder.run("workspace list", TERRAFORM))
            self.assertCountEqual(theirs, listed.rstrip().splitlines())
            folder.run(APPLY)
            folder.run("workspace select default")
            self.assertIn("is not empty", folder.fail("workspace delete ours"))
            folder.run("workspace delete -force ours")
            self.assertEqual(folder.run("workspace delete theirs"), 'Deleted workspace "theirs"!\n')
        else:
            self.assertIn("Workspaces not supported", folder.fail("workspace new other"))
        (folder.path / "backend.tf.json").unlink()
        shutil.rmtree(folder.path / "terraform.tfstate.d", ignore_errors=True)
        folder.run("init -migrate-state -force-copy")
        self.assertEqual(folder.run("workspace list").replace("*", "").split(), names)
        for name in names:
            folder.run(f"workspace select {name}")
            self.assertEqual(folder.state(), states[name])


class OverHttp(Sharing):
    denial = "AccessDenied"
    uploads_state = staticmethod(uploads_state)

    def refuse_the_results(self):
        """Lets through only the empty state that a first apply stores for the sake of its journal."""
        allowed = iter([None] if self.has_room_for_journal else [])
        self.backend.front.fault = lambda it: next(allowed, Answer(400)) if self.uploads_state(it) else None

    def test_each_tool_removes_the_lock_that_the_other_has_left(self):
        self.folder.run("init")
        # On some backends Terraform's force-unlock first takes the lock, to create a state.
        self.folder.run(APPLY)
        for dead, other in [(FIRMA, TERRAFORM), (TERRAFORM, FIRMA)]:
            with self.folder.start("apply -var n=2", dead) as run:
                run.wait_for(QUESTION)
            self.folder.run(f"force-unlock -force {lock_id(self.folder.fail('plan', other))}", other)
        self.folder.run(APPLY)

    def test_a_failed_upload_loses_nothing(self):
        self.folder.run("init")
        self.refuse_the_results()
        output = self.folder.fail(APPLY)
        self.backend.front.reset()
        made = re.search(r"\[id=(\S+)\]", output)[1]
        self.assertIn(made, (self.folder.path / "errored.tfstate").read_text())
        folder = Folder(self.backend, ITEMS) if self.has_room_for_journal else self.folder
        folder.run("init")
        self.assertIn("0 added", folder.run(APPLY))
        self.assertEqual(json.loads(folder.run("output -json ids", TERRAFORM)), [made])

    def test_a_journal_that_may_not_be_read_stops_a_run_only_if_it_exists(self):
        if not self.has_room_for_journal:
            self.skipTest("the journal is a local file")
        front = self.backend.front

        def deny_the_journal(request):
            if request.path.endswith((".journal", ".recent")):
                return Answer(403, f"<Error><Code>{self.denial}</Code></Error>".encode())

        self.folder.run("init")
        front.fault = deny_the_journal
        self.assertNotIn("journal", self.folder.run("plan"))
        self.refuse_the_results()
        self.folder.fail(APPLY)
        front.fault = deny_the_journal
        for line in ("plan", APPLY, "output"):
            self.assertIn("it exists, but these credentials may not read it", self.folder.fail(line))

    def test_each_write_may_lose_its_answer(self):
        front, seen = self.backend.front, set()

        def hang_up_once(request):
            key = (request.method, request.target, request.body, request.headers["x-ms-lease-action"])
            if request.method not in ("GET", "HEAD") and key not in seen:
                seen.add(key)
                front.serve(request)
                return Answer(0)

        self.folder.run("init")
        front.fault = hang_up_once
        self.assertIn("1 added", self.folder.run(APPLY))
        front.reset()
        self.assertEqual(self.folder.state()["serial"], 2 if self.has_room_for_journal else 1)
        self.folder.run("plan -detailed-exitcode", TERRAFORM)

    def test_a_saved_plan_goes_to_its_own_backend_and_only_once(self):
        self.folder.run("init")
        self.folder.run("plan -out=saved")
        bare = self.folder.copy()
        shutil.rmtree(bare.path / ".terraform")
        bare.run("apply saved")
        self.assertIn("stale", self.folder.fail("apply saved"))


class S3WithLockFile(OverHttp, unittest.TestCase):
    def place(self):
        return aws().backend(use_lockfile=True, encrypt=True)


class S3WithDynamoDB(OverHttp, unittest.TestCase):
    def place(self):
        return aws().backend(dynamodb_table="locks", workspace_key_prefix="")


class Http(OverHttp, unittest.TestCase):
    has_workspaces = False
    has_room_for_journal = False

    def place(self):
        return rest().backend()


class Azurerm(OverHttp, unittest.TestCase):
    denial = "AuthorizationPermissionMismatch"

    def place(self):
        return azure().backend()


class Gcs(OverHttp, unittest.TestCase):
    def place(self):
        return google().backend()


class Sampled(OverHttp):
    """Unless tests are chosen, it leaves out those that try little more than the code which all backends share."""

    test_a_state_that_changes_during_an_apply_is_not_overwritten = on_request(
        Sharing.test_a_state_that_changes_during_an_apply_is_not_overwritten
    )
    test_a_run_whose_command_was_killed_is_waited_for = on_request(
        Sharing.test_a_run_whose_command_was_killed_is_waited_for
    )
    test_a_saved_plan_goes_to_its_own_backend_and_only_once = on_request(
        OverHttp.test_a_saved_plan_goes_to_its_own_backend_and_only_once
    )


class LimitsSize(Sampled):
    """For a server whose entries are small."""

    def test_a_journal_may_be_larger_than_an_entry(self):
        self.folder.write("noise", large_state(2**20)["outputs"]["noise"]["value"])
        self.folder.write("main.tf", 'resource "terraform_data" "big" { triggers_replace = sensitive(file("noise")) }')
        self.folder.run("init")
        other = self.folder.copy()
        self.refuse_the_results()
        self.folder.fail(APPLY)
        self.backend.front.reset()
        self.assertEqual(other.run("workspace list", TERRAFORM).split(), ["*", "default"])
        self.assertIn("0 added", other.run(APPLY))
        self.assertEqual(other.run("state list", TERRAFORM), "terraform_data.big\n")
        self.assertEqual([name for name in self.names() if ".journal" in name or ".piece" in name], [])


class Kubernetes(LimitsSize, unittest.TestCase):
    odd_name = "a.b"

    def place(self):
        return kubernetes().backend()

    def names(self):
        return kubernetes().secrets(self.backend)

    def uploads_state(self, request):
        return "/secrets" in request.path and b'"tfstate":"true"' in request.body


class Consul(LimitsSize, unittest.TestCase):
    # Consul hides from a listing what may not be read.
    test_a_journal_that_may_not_be_read_stops_a_run_only_if_it_exists = None

    def place(self):
        return consul().backend()

    def names(self):
        return consul().keys(self.backend)

    def uploads_state(self, request):
        return b'"cas"' in request.body and f'"{self.backend.arguments["path"]}"'.encode() in request.body


class Remote(Sampled, unittest.TestCase):
    has_workspaces = False
    has_room_for_journal = False

    def place(self):
        return hcp().backend(name="app")

    def uploads_state(self, request):
        return request.path.endswith("/state-versions")


class Pg(Sharing, unittest.TestCase):
    def place(self):
        return postgres().backend()

    def test_doctor_creates_no_table(self):
        tables = "SELECT count(*) FROM pg_tables"
        before = postgres().sql(tables)
        self.assertIn("The state was not read", self.folder.run("doctor"))
        self.assertEqual(postgres().sql(tables), before)

    def clear_the_lock_of_another_machine(self, folder):
        self.assertIn("ends with its holder's connection", folder.fail("force-unlock -force 1"))
