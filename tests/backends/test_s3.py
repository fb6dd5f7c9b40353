"""What is particular to the backend s3."""

import json
import threading
import unittest

from stage.aws import aws, error, secret_of, signer
from stage.certificates import AUTHORITY
from stage.folder import Folder
from stage.front import Answer, as_json
from stage.lab import FIRMA, PATIENCE, SERVERS, TERRAFORM, wait_until
from test_sharing import APPLY, ITEMS, QUESTION, lock_id, uploads_state


class S3(unittest.TestCase):
    def setUp(self):
        self.front = aws().front
        self.front.reset()
        self.addCleanup(self.front.reset)

    def initialized(self, backend):
        folder = Folder(backend, ITEMS)
        folder.run("init")
        return folder

    def test_both_locks_keep_out_a_tool_that_has_either(self):
        backend = aws().backend(use_lockfile=True, dynamodb_table="locks")
        both = self.initialized(backend)
        for single in (backend.given(use_lockfile=False), backend.given(dynamodb_table=None)):
            other = self.initialized(single)
            with both.start("apply") as run:
                run.wait_for(QUESTION)
                self.assertIn("state lock", other.fail("plan", TERRAFORM))
                run.finish("no\n", status=1)
            with other.start("apply", TERRAFORM) as run:
                run.wait_for(QUESTION)
                self.assertIn("state lock", both.fail("plan"))
                run.finish("no\n", status=1)
        self.assertEqual(aws().objects(backend), {})

    def test_a_kill_between_the_state_and_its_checksum_is_mended(self):
        folder, reached = self.initialized(aws().backend(dynamodb_table="locks")), threading.Event()
        folder.run(APPLY)
        killed = threading.Event()

        def stall(request):
            if b'"Digest"' in request.body:
                reached.set()
                killed.wait(PATIENCE)
                return Answer(0)

        self.front.fault = stall
        with folder.start(f"{APPLY} -var n=2"):
            self.assertTrue(reached.wait(PATIENCE))
        killed.set()
        self.front.reset()
        self.assertIn("0 added", folder.run(f"{APPLY} -var n=2"))
        folder.run("plan -detailed-exitcode -var n=2", TERRAFORM)

    def test_a_state_that_does_not_have_its_checksum_is_refused(self):
        backend = aws().backend(dynamodb_table="locks")
        folder = self.initialized(backend)
        folder.run(APPLY)
        aws().client("s3").delete_object(Bucket=backend.arguments["bucket"], Key=backend.arguments["key"])
        self.assertIn("delete that item", folder.fail(APPLY))

    def test_a_run_that_has_lost_its_lock_and_its_journal_sends_no_more_writes(self):
        folder = self.initialized(aws().backend(use_lockfile=True))
        folder.run(f"{APPLY} -var n=0")
        other = folder.copy()
        with folder.start("apply") as run:
            run.wait_for(QUESTION)
            other.run(f"force-unlock -force {lock_id(other.fail('plan'))}")
            self.front.fault = lambda request: Answer(400) if uploads_state(request) else None
            other.fail(APPLY)
            output = " ".join(run.finish("yes\n", status=1).split())
        self.assertIn("another run has written it meanwhile", output)
        self.assertIn("The state lock was lost", output)
        self.assertNotIn("Creation complete", output)

    def test_with_no_lock_a_plan_writes_nothing_and_leaves_an_apply_its_writes(self):
        main = 'resource "terraform_data" "a" {}\nresource "time_sleep" "b" { create_duration = "10m" }'
        backend = aws().backend()
        folder = Folder(backend, main)
        folder.run("init")
        other = folder.copy()
        other.env |= {"AWS_ACCESS_KEY_ID": "PLANNER", "AWS_SECRET_ACCESS_KEY": secret_of("PLANNER")}
        journal = backend.arguments["key"] + ".journal"
        with folder.start(APPLY):
            wait_until(lambda: journal in aws().objects(backend), "the journal")
            wait_until(lambda: "time_sleep.b" in other.run("journal"), "the intent")
            self.assertIn("An apply is under way", other.run("plan"))
        self.assertNotIn("under way", other.run("plan"))
        self.assertEqual({each.method for each in self.front.requests if signer(each) == "PLANNER"}, {"GET"})

    def test_a_policy_that_was_written_for_terraform_is_enough(self):
        backend = aws().backend(use_lockfile=True)

        def allow_only_terraforms_objects(request):
            is_state = request.path.endswith(".tfstate") and request.method != "DELETE"
            is_allowed = is_state or request.path.endswith(".tflock") or "list-type" in request.query
            return None if is_allowed else error(403, "AccessDenied")

        self.front.fault = allow_only_terraforms_objects
        folder = self.initialized(backend)
        self.assertIn("Warning: The journal is in", folder.run(APPLY))
        self.front.fault = lambda it: Answer(400) if uploads_state(it) else allow_only_terraforms_objects(it)
        folder.fail(f"{APPLY} -var n=2")
        self.front.reset()
        self.assertIn("0 added", folder.run(f"{APPLY} -var n=2"))
        self.assertEqual(list(folder.path.glob(".terraform/journals/*.journal")), [])

    def test_a_role_that_may_not_list_goes_by_the_right_that_s3_names(self):
        folder = self.initialized(aws().backend())

        def deny(right):
            message = f"User: ci is not authorized to perform: {right} on resource: it"
            denial = Answer(403, f"<Error><Code>AccessDenied</Code><Message>{message}</Message></Error>".encode())
            self.front.fault = lambda request: None if request.path.endswith(".tfstate") else denial

        deny("s3:ListBucket")
        self.assertNotIn("journal", folder.run("plan"))
        deny("kms:Decrypt")
        self.assertIn("Failed to read the journal", folder.fail("plan"))
        deny("s3:GetObject")
        self.assertIn("Cannot tell whether the state has a journal", folder.run("plan"))

    def test_a_journal_that_cannot_be_deleted_is_emptied(self):
        backend = aws().backend()
        self.front.fault = lambda request: error(403, "AccessDenied") if request.method == "DELETE" else None
        folder = self.initialized(backend)
        for n in (1, 2):
            self.assertNotIn("Warning", folder.run(f"{APPLY} -var n={n}"))
        self.assertEqual(aws().objects(backend)[backend.arguments["key"] + ".journal"], b"")
        self.front.fault = lambda request: error(403, "AccessDenied") if request.path.endswith(".journal") else None
        self.assertNotIn("journal", folder.run("plan"))

    def test_an_imitation_that_refuses_to_compare_versions_will_do(self):
        for refusal in (error(501, "NotImplemented"), error(412, "PreconditionFailed")):
            self.front.fault = lambda request, refusal=refusal: refusal if request.headers["If-Match"] else None
            folder = self.initialized(aws().backend(use_lockfile=True))
            for n in (1, 2):
                folder.run(f"{APPLY} -var n={n}")
            self.assertEqual(len(folder.state()["outputs"]["ids"]["value"]), 2)

    def test_a_write_that_is_overtaken_at_the_last_moment_is_refused(self):
        backend = aws().backend(use_lockfile=True)
        folder, place = self.initialized(backend), {name.title(): backend.arguments[name] for name in ("bucket", "key")}
        folder.run(APPLY)
        newer = json.dumps(folder.state() | {"serial": 100}).encode()

        def overtake(request):
            if uploads_state(request):
                aws().client("s3").put_object(**place, Body=newer)

        self.front.fault = overtake
        self.assertIn("has been changed since", folder.fail(f"{APPLY} -var n=2"))
        self.assertEqual(aws().objects(backend)[place["Key"]], newer)

    def test_every_object_is_encrypted_as_asked(self):
        prefix = "x-amz-server-side-encryption"
        for arguments, header, value in [
            ({"kms_key_id": "alias/state"}, f"{prefix}-aws-kms-key-id", "alias/state"),
            ({"sse_customer_key": "A" * 43 + "="}, f"{prefix}-customer-key-md5", "cLyPS3KoaSFGi/joRB3OUQ=="),
            ({"acl": "bucket-owner-full-control"}, "x-amz-acl", "bucket-owner-full-control"),
        ]:
            self.front.reset()
            self.initialized(aws().backend(use_lockfile=True, encrypt=True, **arguments)).run(APPLY)
            puts = [each for each in self.front.requests if each.method == "PUT"]
            self.assertEqual({each.headers[header] for each in puts}, {value})
            self.assertLessEqual({"tfstate", "tflock", "journal"}, {each.path.split(".")[-1] for each in puts})

    def test_a_bucket_is_a_host_unless_told_otherwise(self):
        backend = aws().backend(use_path_style=None, endpoints={"s3": "s3.test"}, custom_ca_bundle=str(AUTHORITY))
        folder = Folder(backend.given(http_proxy=self.front.url), ITEMS, SSL_CERT_FILE="")
        folder.run("init")
        folder.run(APPLY)
        self.assertEqual(
            {each.headers["Host"] for each in self.front.requests}, {f"{backend.arguments['bucket']}.s3.test"}
        )
        self.assertIn(backend.arguments["key"], aws().objects(backend))

    def test_workspaces_past_the_first_page_are_listed_in_spite_of_throttling(self):
        backend = aws().backend(dynamodb_table="locks")
        for key in [f"env:/a/other-{n}" for n in range(1000)] + [f"env:/z/{backend.arguments['key']}"]:
            aws().put(backend, key)
        throttled = [as_json({"__type": "a#ProvisionedThroughputExceededException"}, 400)]
        self.front.fault = lambda request: throttled.pop() if throttled and request.method == "POST" else None
        self.assertEqual(self.initialized(backend).run("workspace list").split(), ["*", "default", "z"])
        self.assertEqual(throttled, [])

    def test_mistakes_are_named(self):
        for arguments, words in [
            ({"bucket": "absent"}, "NoSuchBucket"),
            ({"dynamodb_table": "absent"}, 'in the table "absent"'),
            ({"key": "a/../b"}, "between slashes"),
            ({"region": None}, "no region is set"),
            ({"allowed_account_ids": ["1"]}, "account 123456789012 is not allowed"),
            ({"forbidden_account_ids": ["123456789012"]}, "account 123456789012 is not allowed"),
            ({"access_key": "A", "secret_key": "hunter2"}, "SignatureDoesNotMatch"),
            ({"encrypt": True, "sse_customer_key": "hunter2"}, "32 bytes in Base64"),
            ({"assume_role": {"role_arn": "a", "durations": "1h"}}, "assume_role.durations"),
        ]:
            output = Folder(aws().backend(**arguments)).fail("init")
            self.assertIn(words, output)
            self.assertNotIn("hunter2", output)

    def test_terragrunt_runs_a_stack(self):
        backend = aws().backend(use_lockfile=True, skip_credentials_validation=True, disable_bucket_update=True)
        folder = Folder(None, **backend.env, TF_CLI_ARGS="", TG_TF_PATH=FIRMA, TG_NON_INTERACTIVE="true")
        folder.env |= {"TG_NO_COLOR": "true", "AWS_ENDPOINT_URL": self.front.url}
        (folder.path / "main.tf").unlink()
        config = json.dumps(backend.arguments | {"key": "${path_relative_to_include()}/terraform.tfstate"})
        generate = '{ path = "backend.tf", if_exists = "overwrite" }'
        folder.write("root.hcl", f'remote_state {{\nbackend = "s3"\ngenerate = {generate}\nconfig = {config}\n}}\n')
        for name, needs in {"network": [], "database": ["network"], "app": ["network", "database"]}.items():
            blocks = "".join(f'dependency "{each}" {{ config_path = "../{each}" }}\n' for each in needs)
            inputs = ", ".join(f"dependency.{each}.outputs.name" for each in needs)
            include = 'include "root" { path = find_in_parent_folders("root.hcl") }\n'
            folder.write(f"{name}/terragrunt.hcl", f"{include}{blocks}inputs = {{ needs = [{inputs}] }}\n")
            folder.write(f"{name}/main.tf", UNIT.replace("NAME", name))

        def states():
            objects = aws().objects(backend).items()
            return {key.split("/")[0]: json.loads(text) for key, text in objects if key.endswith(".tfstate")}

        terragrunt = str(SERVERS / "bin/terragrunt")
        folder.run("run --all -- apply", terragrunt)
        self.assertEqual(states()["app"]["outputs"]["name"]["value"], "app(network(), database(network()))")
        self.assertEqual(folder.run("run --all -- plan -detailed-exitcode", terragrunt).count("No changes."), 3)
        folder.run("run --all -- destroy", terragrunt)
        self.assertEqual([each["resources"] for each in states().values()], [[], [], []])


UNIT = """
variable "needs" { type = list(string) }
resource "terraform_data" "this" { input = "NAME(${join(", ", var.needs)})" }
output "name" { value = terraform_data.this.output }
"""
