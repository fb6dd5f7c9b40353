"""What only OpenTofu allows in a backend block."""

import unittest

from stage.aws import aws
from stage.consul import consul
from stage.folder import Folder
from stage.kubernetes import kubernetes
from stage.lab import TOFU
from stage.postgres import postgres
from stage.rest import rest
from test_sharing import APPLY, ITEMS, QUESTION


class OpenTofu(unittest.TestCase):
    def take_turns(self, backend):
        ours = Folder(backend, ITEMS + 'variable "name" {}', TF_VAR_name="a b")
        theirs = ours.copy()
        ours.run("init")
        theirs.run("init", TOFU)
        ours.run(APPLY)
        with theirs.start("apply -var n=2", TOFU) as run:
            run.wait_for(QUESTION)
            self.assertIn("Error acquiring the state lock", ours.fail("plan"))
            self.assertIn("1 added", run.finish("yes\n"))
        theirs.run("plan -detailed-exitcode -var n=2")

    def test_pg(self):
        self.take_turns(postgres().backend(table_name="${var.name}", index_name="by name"))

    def test_http(self):
        self.take_turns(rest().backend(username=None, headers={"Authorization": "Basic bWU6aHVudGVyMg=="}))

    def test_consul(self):
        self.take_turns(consul().backend(path="team/${var.name}", gzip=True))

    def test_kubernetes(self):
        self.take_turns(kubernetes().backend(labels={"name": "${substr(var.name, 0, 1)}"}))

    def test_s3(self):
        backend = aws().backend(use_lockfile=True, state_tags={"for": "${var.name}"}, lock_tags={"a": "1", "b": "2"})
        del backend.arguments["endpoints"]["sso"]  # OpenTofu has none, and leaves it out of its record.
        aws().front.reset()
        self.take_turns(backend)
        puts = [each for each in aws().front.requests if each.method == "PUT" and "firma" in each.headers["User-Agent"]]
        tags = {(each.path.endswith(".tflock"), each.headers["x-amz-tagging"]) for each in puts}
        self.assertEqual(tags, {(True, "a=1&b=2"), (False, "for=a%20b")})
