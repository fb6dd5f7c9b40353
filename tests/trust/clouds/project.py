"""An initialized folder, for one of the providers that these tests use."""

import json
from typing import Any

from stage.aws import secret_of
from stage.folder import Folder
from stage.front import Front

APPLY = "apply -auto-approve"
DEPENDENT = """
resource "terraform_data" "dependent" {{
  triggers_replace = {trigger}
  depends_on       = [{address}]
}}
"""


class Project(Folder):
    def __init__(self, source: str, version: str, settings: dict[str, Any], main: str) -> None:
        super().__init__(None, main, FIRMA_CONVERGE_TIMEOUT="2s", FIRMA_OFFLINE="1")
        name = source.partition("/")[2]
        required = {"required_providers": {name: {"source": source, "version": version}}}
        self.write("provider.tf.json", json.dumps({"terraform": required, "provider": {name: settings}}))
        self.run("init")

    def stored(self, address: str) -> dict[str, Any]:
        """The object as the state holds it, or nothing."""
        resources = json.loads(self.run("state pull").strip() or "{}").get("resources", [])
        found = (it["instances"] for it in resources if f"{it['type']}.{it['name']}" == address)
        return next((instance for instances in found for instance in instances), {})

    def attempt(self, line: str) -> tuple[int, str]:
        """The status and the output of a command that may rightly end either way."""
        with self.start(line) as run:
            output = run.finish(status=None)
            return run.process.returncode, " ".join(output.split())


def dependent_on(address: str, trigger: str = "null") -> str:
    """Stands for whatever must follow only a good write, such as moving traffic."""
    return DEPENDENT.format(address=address, trigger=trigger)


def on_aws(front: Front, main: str, version: str = "5.27.0") -> Project:
    settings = {
        "region": "us-east-1",
        "access_key": "TRUST",
        "secret_key": secret_of("TRUST"),
        "max_retries": 1,
        "s3_use_path_style": True,
        "skip_credentials_validation": True,
        "skip_metadata_api_check": True,
        "skip_requesting_account_id": True,
        "endpoints": dict.fromkeys(["cloudformation", "ec2", "iam", "s3", "secretsmanager", "ssm", "sts"], front.url),
    }
    return Project("hashicorp/aws", version, settings, main)


def on_google(front: Front, main: str) -> Project:
    settings = {
        "project": "demo",
        "access_token": "testing",
        "add_terraform_attribution_label": False,
        "cloud_run_v2_custom_endpoint": f"{front.url}/v2/",
        "iam_custom_endpoint": f"{front.url}/v1/",
        "iam_beta_custom_endpoint": f"{front.url}/v1/",
    }
    return Project("hashicorp/google", "7.33.0", settings, main)


def on_rest(front: Front, main: str) -> Project:
    return Project("hashicorp/restapi", "3.0.0", {"uri": front.url, "write_returns_object": True}, main)
