"""A configuration in a folder of its own."""

import os
import subprocess
import tempfile
from pathlib import Path

from lab.engine import Engine
from lab.waiting import wait_until

FIRMA = os.environ["FIRMA"]
# Only keeps a failing test from hanging.
PATIENCE = 60

# Two blocks that manage the rules of one group. Planning them sends no request.
OVERLAP = """
terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "2.70.0" }
  }
}
provider "aws" {
  region                      = "us-east-1"
  access_key                  = "testing"
  secret_key                  = "testing"
  skip_credentials_validation = true
  skip_get_ec2_platforms      = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  endpoints { ec2 = "http://127.0.0.1:1" }
}
resource "aws_security_group" "web" {
  ingress {
    from_port = 80
    to_port   = 80
    protocol  = "tcp"
    self      = true
  }
}
resource "aws_security_group_rule" "ssh" {
  security_group_id = aws_security_group.web.id
  type              = "ingress"
  from_port         = 22
  to_port           = 22
  protocol          = "tcp"
  self              = true
}
"""


def gate(name):
    """A provisioner that starts by making NAME.reached, and lasts until the test opens it."""
    command = f"touch {name}.reached; while [ -e {name}.reached -a ! -e {name}.open ]; do sleep 0.05; done"
    return f'provisioner "local-exec" {{\n command = "{command}"\n quiet = true\n }}'


def eventually(happened, describe=lambda: ""):
    wait_until(happened, describe, PATIENCE)


class Folder:
    def __init__(self, test, main):
        self.test = test
        self.path = Path(test.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        self.env = {name: os.environ[name] for name in ("PATH", "TF_CLI_CONFIG_FILE")}
        self.env |= {"HOME": str(self.path), "FIRMA_OFFLINE": "1", "AWS_EC2_METADATA_DISABLED": "true"}
        self.env |= {"HTTPS_PROXY": "http://127.0.0.1:1", "NO_PROXY": "127.0.0.1", "NO_COLOR": "1"}
        self.write(main)
        self.run("init")

    def write(self, main):
        (self.path / "main.tf").write_text(main)

    @property
    def engine(self):
        return Engine(FIRMA, self.path, self.env, PATIENCE)

    def run(self, *words, code=0, answer="", **variables):
        return self.engine.run(*words, env=variables, answer=answer, status=code)

    def start(self, *words, **variables):
        process = self.engine.spawn(*words, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.test.enterContext(process)
        self.test.addCleanup(process.terminate)
        return process

    def reach(self, name):
        eventually((self.path / f"{name}.reached").exists)

    def open(self, name):
        (self.path / f"{name}.open").touch()
