"""What only the backend `remote` and the `cloud` block have: workspaces in an organization."""

import json
import unittest
from dataclasses import replace

from stage.folder import Folder
from stage.front import Answer
from stage.hcp import hcp
from stage.lab import FIRMA, TERRAFORM, TOFU, wait_until
from test_encryption import MAIN, leaks
from test_journal_secrecy import WAITING, migrating
from test_sharing import APPLY, ITEMS, QUESTION, large_state

NAMED = ITEMS + 'output "name" { value = terraform.workspace }\n'
SECRET = 'output "secret" {\nvalue = { a = [1.5] }\nsensitive = true\n}'


def listed(folder, engine=FIRMA):
    return folder.run("workspace list", engine).split()


class Workspaces(unittest.TestCase):
    def test_a_cloud_block_is_shared_with_both_peers(self):
        backend = hcp().backend("cloud", name="app")
        for first, second in [(FIRMA, TERRAFORM), (TERRAFORM, FIRMA), (TOFU, FIRMA)]:
            folder = Folder(backend, NAMED + SECRET)
            folder.run("init", first)
            folder.run(f"{APPLY} -replace=terraform_data.item[0]", second)
            folder.run("plan -detailed-exitcode", first)
        outputs = json.loads(folder.run("output -json", TERRAFORM))
        self.assertEqual([outputs["name"]["value"], outputs["secret"]["value"]], ["app", {"a": [1.5]}])
        self.assertEqual(listed(folder), ["*", "app"])
        self.assertIn("Workspaces not supported", folder.fail("workspace new other"))
        self.assertRegex(Folder(backend, NAMED + SECRET).run(f"doctor -compare={TERRAFORM}"), "plans the same")

    def test_tags_choose_workspaces_from_every_page(self):
        for tags, stored in [(["a", "b"], {"a": "", "b": ""}), ({"a": "1"}, {"a": "1"})]:
            backend = hcp().backend("cloud", tags=tags, project="p q")
            folder = Folder(backend, NAMED)
            self.assertIn("firma workspace new NAME", folder.fail("init"))
            self.assertIn("No workspace is selected", folder.fail("plan"))
            folder.run("workspace new one")
            project = hcp().projects[backend.arguments["organization"]]["p q"]
            hcp().add(backend, "two", tags=stored, project=project)
            hcp().add(backend, "untagged", tags={"a": "2"}, project=project)
            hcp().add(backend, "elsewhere", tags=stored)
            folder.run("workspace new three", TERRAFORM)
            folder.run("workspace select one")
            for engine in (FIRMA, TERRAFORM):
                self.assertEqual(listed(folder, engine), ["*", "one", "three", "two"])
            folder.run(APPLY)
            folder = Folder(backend, NAMED, TF_WORKSPACE="one")
            folder.run("init", TERRAFORM)
            folder.run("plan -detailed-exitcode")
            for name, reason in [("untagged", "lacks the block's tags"), ("typo", 'no workspace "typo"')]:
                folder.env["TF_WORKSPACE"] = name
                self.assertIn(reason, folder.fail("plan"))

    def test_states_move_to_a_prefix_then_to_tags_and_out_again(self):
        folder, backend = Folder(None, ITEMS), hcp().backend(prefix="app-")
        hcp().add(backend, "not-app-ours")
        folder.run("workspace new dev")
        folder.run(APPLY)
        folder.run("workspace select default")
        folder.run(APPLY)
        state = folder.state()
        folder.choose(backend)
        self.assertIn("needs a name", folder.fail("init -force-copy -input=false"))
        with folder.start("init -force-copy") as run:
            run.finish("prod\n")
        for engine in (FIRMA, TERRAFORM):
            self.assertEqual(listed(folder, engine), ["dev", "*", "prod"])
        folder.run("plan -detailed-exitcode", TERRAFORM)

        folder.choose(replace(backend, type="cloud").given(workspaces={"tags": ["app"]}))
        folder.run("init")
        self.assertEqual(listed(folder, TERRAFORM), ["app-dev", "*", "app-prod"])
        (folder.path / "backend.tf.json").unlink()
        folder.run("init -force-copy")
        self.assertEqual((folder.run("workspace show"), folder.state()), ("app-prod\n", state))

    def test_a_workspace_is_deleted_with_or_without_the_right_to_force_it(self):
        for token in ("admin-token", "member-token"):
            backend = hcp().backend(prefix="app-").given(token=token)
            hcp().add(backend, "app-a")
            folder = Folder(backend, ITEMS)
            folder.run("init")
            folder.run("workspace new b")
            self.assertEqual(folder.run("workspace delete a"), 'Deleted workspace "a"!\n')
            self.assertEqual(list(hcp().workspaces(backend)), ["app-b"])

    def test_variables_and_the_cli_configuration_fill_an_empty_block(self):
        backend = hcp().backend("cloud", name="app")
        host, organization = backend.arguments["hostname"], backend.arguments["organization"]
        env = {"TF_CLOUD_HOSTNAME": host, "TF_CLOUD_ORGANIZATION": organization, "TF_WORKSPACE": "app"}
        folder = Folder(None, NAMED + "terraform {\ncloud {}\n}", TFE_RUN_ID="run-1", **env)
        self.assertIn(f'there is no token; run "firma login {host}"', folder.fail("init"))
        folder.env["TF_CLI_CONFIG_FILE"] = folder.write(
            "~/cli.tfrc", f'credentials "{host}" {{ token = "member-token" }}'
        )
        folder.run("init")
        folder.run(APPLY)
        folder.run("plan -detailed-exitcode", TERRAFORM)
        self.assertEqual(hcp().workspaces(backend)["app"].versions[-1].attributes["run"]["data"]["id"], "run-1")

    def test_a_new_workspace_is_made_in_the_project_that_the_variable_names(self):
        backend = hcp().backend("cloud", tags=["a"])
        folder = Folder(backend, NAMED, TF_CLOUD_PROJECT="shop")
        folder.fail("init")
        folder.run("workspace new app")
        projects = hcp().projects[backend.arguments["organization"]]
        self.assertEqual(hcp().workspaces(backend)["app"].project, projects["shop"])

    def test_a_first_apply_needs_no_init_to_find_the_workspaces_name(self):
        with Folder(hcp().backend("cloud", name="app"), NAMED).start("apply") as run:
            self.assertIn('name = "app"', run.finish("yes\n"))

    def test_mistakes_in_the_block_are_shown_where_they_are(self):
        for text, reason in [
            ('terraform {\nbackend "cloud" {}\n}', 'Write a "cloud" block in its place'),
            ('terraform {\ncloud {}\nbackend "local" {}\n}', "Duplicate backend configuration"),
            ("terraform {\ncloud {\nworkspaces {}\nworkspaces {}\n}\n}", "Only one workspaces block"),
            ('terraform {\ncloud {\nworkspaces { prefix = "a" }\n}\n}', "Unsupported argument"),
            ('module "a" { source = "localterraform.com/a/b/c" }', "backend's host is not supported"),
        ]:
            self.assertRegex(Folder(None, text).fail("init"), f"(?=.*main.tf line).*{reason}")

    def test_init_makes_the_workspace_that_a_file_names(self):
        backend = hcp().backend().given(workspaces=None)
        folder = Folder(backend, NAMED)
        folder.write("more", 'workspaces { name = "new" }')
        folder.run("init -backend-config=more")
        folder.run(APPLY, TERRAFORM)
        self.assertEqual(folder.run("output -raw name"), "default")


class States(unittest.TestCase):
    def setUp(self):
        self.backend = hcp().backend(name="app")
        self.workspace = hcp().workspaces(self.backend)["app"]
        self.folder = Folder(self.backend, ITEMS)
        self.folder.run("init")
        self.addCleanup(self.backend.front.reset)

    def test_remote_execution_is_refused_and_the_state_can_still_be_read(self):
        self.folder.run(APPLY)
        self.workspace.mode, self.workspace.terraform = "agent", "1.9.0"
        for line in ("plan", APPLY, "destroy -auto-approve", "refresh", "doctor"):
            self.assertIn("Remote execution is not supported", self.folder.fail(line))
        self.assertEqual(self.folder.run("state list"), "terraform_data.item[0]\n")
        for command in ("taint", "state rm"):
            self.assertIn("Incompatible Terraform version", self.folder.fail(f"{command} terraform_data.item[0]"))
            self.folder.run(f"{command} -ignore-remote-version terraform_data.item[0]")
        self.folder.env["TF_FORCE_LOCAL_BACKEND"] = "1"
        self.assertIn("1 added", self.folder.run(APPLY))

    def test_a_large_state_of_another_lineage_is_uploaded_apart(self):
        self.folder.run(APPLY)
        state = large_state(2**20)
        self.folder.write("pushed", json.dumps(state))
        self.folder.run("state push -force pushed")
        self.assertNotIn("state", self.workspace.versions[-1].attributes)
        self.backend.front.fault = lambda request: Answer(403) if request.method == "PUT" else None
        self.folder.run("apply -auto-approve -target=terraform_data.item")
        self.assertIn("state", self.workspace.versions[-1].attributes)
        self.backend.front.fault = lambda request: Answer(403) if "/archive/" in request.path else None
        self.assertNotIn("/archive/", self.folder.fail("plan"))
        self.backend.front.reset()
        self.assertTrue(self.folder.run("output -raw noise", TERRAFORM) == state["outputs"]["noise"]["value"])

    def test_a_version_may_stay_hidden_until_the_lock_is_released(self):
        self.workspace.has_intermediates = True
        slow = 'resource "terraform_data" "slow" {\ninput = terraform_data.item[0].id\n%s\n}'
        self.folder.write(
            "slow.tf", slow % 'provisioner "local-exec" { command = "until [ -e go ]; do sleep 0.1; done" }'
        )
        with self.folder.start(APPLY) as run:
            wait_until(lambda: self.workspace.versions, "a save")
            self.folder.write("go", "")
            run.finish()
        self.folder.run("plan -detailed-exitcode", TERRAFORM)

    def test_a_run_that_has_lost_its_lock_writes_nothing_under_the_next_one(self):
        with self.folder.start("apply") as run:
            run.wait_for(QUESTION)
            self.workspace.reason = "Locked by Terraform"
            self.assertIn("has lost the workspace's lock", " ".join(run.finish("yes\n", status=1).split()))
        self.assertEqual((self.workspace.locker, self.workspace.versions), ("admin", []))

    def test_only_an_admin_removes_the_lock_of_another_user(self):
        self.workspace.locker, self.workspace.reason = "guest", "Frozen for the audit"
        self.assertRegex(self.folder.fail("plan"), "Who: user-guest Info: Frozen for the audit")
        line = f"force-unlock -force {self.workspace.organization}/app"
        member = Folder(self.backend.given(token="member-token"), ITEMS)
        member.run("init")
        self.assertIn("the token lacks a permission", member.fail(line))
        self.folder.run(line)
        self.assertIsNone(self.workspace.locker)

    def test_a_hidden_workspace_does_not_pass_for_an_empty_state(self):
        self.folder.run(APPLY)
        self.workspace.name = "renamed"
        for line in ("state pull", "output -json", "show", "state list", "journal", "console"):
            self.assertIn('no workspace "app"', self.folder.fail(line))
        (self.folder.path / "backend.tf.json").unlink()
        self.assertIn('no workspace "app"', self.folder.fail("init -migrate-state -force-copy"))

    def test_a_migration_seals_the_journal_that_it_leaves_behind(self):
        self.folder.write("main.tf", MAIN + WAITING)
        with self.folder.start(APPLY) as run:
            run.wait_for("waiting")
        self.assertNotEqual(leaks(self.folder), [])
        self.folder.env["TF_ENCRYPTION"] = migrating("aes_gcm.key", "unencrypted.none")
        (self.folder.path / "backend.tf.json").unlink()
        self.folder.run("init -force-copy -lock=false")
        self.assertEqual(leaks(self.folder), [])
        self.assertIn("terraform_data.item[0]", self.folder.run("state list"))

    def test_a_state_that_moves_to_another_name_gets_the_key_of_that(self):
        folder = Folder(None, ITEMS, TF_ENCRYPTION=migrating("aes_gcm.key", "aes_gcm.key", "${terraform.workspace}"))
        folder.run(APPLY)
        folder.choose(replace(self.backend, type="cloud"))
        folder.run("init -force-copy")
        folder.run("plan -detailed-exitcode")

    def test_what_cannot_work_is_named(self):
        self.folder.run(APPLY)
        cloud = replace(self.backend, type="cloud")
        for backend, reason in [
            (self.backend.given(token="guest-token"), "may not read the workspace's state versions"),
            (self.backend.given(token="hunter2"), "the token is not valid"),
            (self.backend.given(organization="other"), 'has no organization "other"'),
            (self.backend.given(workspaces={}), "needs a name or a prefix"),
            (self.backend.given(workspaces={"tags": ["a"]}), "tags"),
            (cloud.given(workspaces={"name": "a", "tags": ["a"]}), "name and tags exclude each other"),
            (cloud.given(workspaces={"tags": "a"}), "tags must be a list or a map of strings"),
        ]:
            output = Folder(backend, ITEMS).fail("init")
            self.assertIn(reason, output)
            self.assertNotIn("hunter2", output)
        self.assertIn('but TF_WORKSPACE is "b"', Folder(cloud, ITEMS, TF_WORKSPACE="b").fail("init"))
