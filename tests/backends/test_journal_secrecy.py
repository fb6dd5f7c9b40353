"""A journal on a server is unreadable to whoever cannot read its state."""

import json
import unittest
import zlib
from pathlib import Path

from stage.aws import aws
from stage.folder import Folder
from stage.front import Answer
from stage.lab import TOFU
from test_encryption import MAIN, PASSPHRASE, SECRET, leaks, setting
from test_sharing import APPLY, uploads_objects, uploads_state

WAITING = """
resource "terraform_data" "last" {
  input = terraform_data.item[0].output
  provisioner "local-exec" { command = "echo wai''ting; [ -e go ] || sleep 600" }
}
"""
RELEASED = Path(__file__).parents[2] / "crates/firma/tests/it/released/killed"
ENCRYPTED = {"TF_ENCRYPTION": setting("pbkdf2", PASSPHRASE)}


def migrating(to, before, suffix=""):
    """A TF_ENCRYPTION that writes with the method `to`, and falls back on `before`."""
    return f"""
    key_provider "pbkdf2" "key" {{
      passphrase = "sixteen characters{suffix}"
      iterations = 200000
    }}
    method "aes_gcm" "key" {{ keys = key_provider.pbkdf2.key }}
    method "unencrypted" "none" {{}}
    state {{
      method = method.{to}
      fallback {{ method = method.{before} }}
    }}
    """


class Secrecy(unittest.TestCase):
    def setUp(self):
        self.backend, self.s3 = aws().backend(use_lockfile=True), aws().client("s3")
        del self.backend.arguments["endpoints"]["sso"]
        self.bucket, self.key = self.backend.arguments["bucket"], self.backend.arguments["key"]
        self.s3.put_bucket_versioning(Bucket=self.bucket, VersioningConfiguration={"Status": "Enabled"})
        self.addCleanup(aws().front.reset)

    def initialized(self, main=MAIN, **env):
        folder = Folder(self.backend, main, **env)
        folder.run("init")
        return folder

    def keys_with(self, text):
        """The keys of the objects of which any version has `text`."""
        versions = self.s3.list_object_versions(Bucket=self.bucket)["Versions"]
        self.assertIn(self.key + ".journal", [each["Key"] for each in versions])

        def has_text(version):
            stored = self.s3.get_object(Bucket=self.bucket, Key=version["Key"], VersionId=version["VersionId"])
            return text.encode() in stored["Body"].read()

        return {each["Key"] for each in versions if has_text(each)}

    def kill_and_finish(self, **env):
        folder = self.initialized(MAIN + WAITING, **env)
        with folder.start(APPLY) as run:
            run.wait_for("waiting")
        folder.write("go", "")
        output = folder.run(APPLY)
        self.assertNotIn("item[0]: Creating", output)
        self.assertNotIn("written after the journal", output)
        self.assertEqual(leaks(folder), [])
        return folder

    def test_only_the_state_has_the_secret_and_the_lineage(self):
        lineage = self.kill_and_finish().state()["lineage"]
        self.assertEqual(self.keys_with(SECRET), {self.key})
        self.assertEqual(self.keys_with(lineage), {self.key})
        self.assertEqual(self.keys_with("terraform_data"), {self.key})

    def test_with_encryption_nothing_has_the_secret(self):
        self.kill_and_finish(**ENCRYPTED)
        self.assertEqual(self.keys_with(SECRET), set())

    def test_the_seal_costs_one_upload_in_the_life_of_a_state_and_no_read(self):
        folder = self.initialized()
        for line, uploads in [(APPLY, 2), (f"{APPLY} -var n=2", 1)]:
            aws().front.reset()
            folder.run(line)
            self.assertEqual(sum(map(uploads_state, aws().front.requests)), uploads)
        self.fail_to_save(folder, "-var n=3")
        folder.run("output")
        self.assertEqual([each.path.endswith(".tfstate") for each in aws().front.requests].count(True), 1)

    def fail_to_save(self, folder, options=""):
        """Leaves results that only the journal has."""
        aws().front.fault = lambda request: Answer(400) if uploads_objects(request) else None
        folder.fail(f"{APPLY} {options}")
        aws().front.reset()

    def test_a_state_that_cannot_be_stored_stops_the_first_apply_before_any_change(self):
        folder = self.initialized()
        aws().front.fault = lambda request: Answer(400) if uploads_state(request) else None
        self.assertNotIn("Creating", folder.fail(APPLY))
        self.assertEqual(aws().objects(self.backend), {})

    def test_a_journal_whose_state_is_gone_stops_every_run_until_that_is_back(self):
        folder = self.initialized()
        self.fail_to_save(folder)
        own = aws().objects(self.backend)[self.key].decode()
        folder.write("own", own)
        lineage = json.loads(own)["lineage"]
        for lose in (
            lambda: self.s3.delete_object(Bucket=self.bucket, Key=self.key),
            lambda: self.s3.put_object(Bucket=self.bucket, Key=self.key, Body=own.replace(lineage, "another")),
        ):
            lose()
            for line in ("plan", APPLY):
                output = folder.fail(line)
                self.assertIn("replaced or deleted; put any version of that state back", output)
                self.assertNotIn(lineage, output)
            folder.run("state push -force own")
            self.assertIn("terraform_data.item[0]", folder.run("state list"))
        self.assertIn("0 added", folder.run(APPLY))

    def test_a_journal_of_the_first_release_opens_and_is_then_sealed(self):
        state, journal = ((RELEASED / f"terraform.tfstate{it}").read_bytes() for it in ("", ".journal"))
        header = b'{"firma_journal":1,"lineage":"","serial":0}'
        before_any_state = b"%08x %s\n%s" % (zlib.crc32(header), header, journal.partition(b"\n")[2])
        for objects in ({"": state, ".journal": journal}, {".journal": before_any_state}):
            self.s3.delete_object(Bucket=self.bucket, Key=self.key)
            for suffix, body in objects.items():
                self.s3.put_object(Bucket=self.bucket, Key=self.key + suffix, Body=body)
            folder = self.initialized((RELEASED / "main.tf").read_text())
            aws().front.reset()
            self.assertNotIn("terraform_data.created: Creating", folder.run(APPLY))
            sent = [it.body for it in aws().front.requests if it.method == "PUT" and it.path.endswith(".journal")]
            self.assertEqual({it[:23] for it in sent}, {b'{"firma_sealed_journal"'})

    def test_a_saved_plan_applies_over_a_journal_that_has_no_state_yet(self):
        folder = self.initialized(MAIN + WAITING, TF_ENCRYPTION=migrating("aes_gcm.key", "unencrypted.none"))
        with folder.start(f"{APPLY} -lock=false") as run:
            run.wait_for("waiting")
        self.assertNotIn(self.key, aws().objects(self.backend))
        folder.write("go", "")
        folder.env["TF_ENCRYPTION"] = migrating("unencrypted.none", "aes_gcm.key")
        folder.run("plan -out=saved")
        self.assertNotIn("item[0]: Creating", folder.run("apply saved"))
        folder.run("plan -detailed-exitcode")

    def test_no_workspace_is_made_over_the_journal_of_a_deleted_one(self):
        folder = self.initialized(MAIN + WAITING)
        folder.run("workspace new w")
        with folder.start(f"{APPLY} -lock=false") as run:
            run.wait_for("waiting")
        folder.run("workspace select default")
        self.s3.delete_object(Bucket=self.bucket, Key=f"env:/w/{self.key}")
        self.assertIn("has left a journal", folder.fail("workspace new w"))
        self.assertEqual(folder.run("workspace list").split(), ["*", "default"])

    def test_a_journal_goes_along_to_another_backend(self):
        folder = self.initialized()
        self.fail_to_save(folder)
        self.backend = aws().backend()
        folder.choose(self.backend)
        folder.run("init -migrate-state -force-copy")
        self.assertNotIn(SECRET.encode(), b"".join(aws().objects(self.backend).values()))
        self.assertIn("0 added", folder.run(APPLY))

    def test_a_rescue_copy_is_encrypted_and_can_be_pushed(self):
        folder = self.initialized(**ENCRYPTED)
        aws().front.fault = lambda it: Answer(400) if it.method == "PUT" and it.path.endswith(".tfstate") else None
        self.assertIn("errored.tfstate", folder.fail(APPLY))
        aws().front.reset()
        self.assertEqual(leaks(folder), [])
        folder.run("state push errored.tfstate")
        folder.run("init -reconfigure", TOFU)
        folder.run("plan -detailed-exitcode", TOFU)
