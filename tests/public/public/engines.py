"""The two engines, each set up to find the same versions of the providers."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import normal

from .cloud import ENVIRONMENT

HOST = "registry.terraform.io"
NAMESPACES = {"kubectl": "gavinbunney"}
SMALL = ["cloudinit", "external", "http", "kubectl", "kubernetes", "local", "null", "random", "time", "tls"]
OVERRIDE_NOTICE = "Provider development overrides are in effect"
TIMEOUT_SECONDS = 3600


class Failure(Exception):
    """A command that had to succeed did not."""


@dataclass(frozen=True)
class Engine:
    program: str
    # The command that makes a folder ready.
    installer: str
    env: dict[str, str]

    def run(self, folder: Path, command: str, *args: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.program, command, "-no-color", *args],
            cwd=folder,
            env={**os.environ, **ENVIRONMENT, **self.env},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=TIMEOUT_SECONDS,
            check=False,
        )

    def output(self, folder: Path, command: str, *args: str) -> str:
        result = self.run(folder, command, *args)
        if result.returncode != 0:
            raise Failure(f"{Path(self.program).name} {command} failed:\n{result.stderr[:3000]}")
        return result.stdout

    def validate(self, folder: Path) -> Any:
        if (installed := self.run(folder, self.installer)).returncode != 0:
            return {"valid": False, "init": normal.errors(installed.stderr)}
        answer = json.loads(self.run(folder, "validate", "-json").stdout)
        stream = [{"type": "diagnostic", "diagnostic": entry} for entry in answer["diagnostics"]]
        return {"valid": answer["valid"], "diagnostics": normal.stream_diagnostics(stream, [OVERRIDE_NOTICE])}

    def plan(self, folder: Path) -> dict[str, str]:
        """Saves a plan, and gives it as text and as JSON."""
        text = self.output(folder, "plan", "-input=false", "-out=saved.plan")
        return {"text": text, "json": self.output(folder, "show", "-json", "saved.plan")}


def packages(aws: str) -> dict[str, Path]:
    """The folder of each provider's version in the lab, by its source."""
    mirror = Path(os.environ["FIRMA_LAB"]) / "mirror" / HOST / "hashicorp"
    versions = {name: max(path.name for path in (mirror / name).iterdir()) for name in SMALL}
    versions |= {"aws": aws, "helm": "2.17.0" if aws.startswith("5.") else "3.1.2"}
    return {f"{NAMESPACES.get(name, 'hashicorp')}/{name}": mirror / name / it for name, it in versions.items()}


def firma(program: Path, aws: str, work: Path) -> Engine:
    mirror = work / "mirror"
    shutil.rmtree(mirror, ignore_errors=True)
    for source, version in packages(aws).items():
        (mirror / HOST / source / version.name).mkdir(parents=True)
        for platform in version.iterdir():
            (mirror / HOST / source / version.name / platform.name).symlink_to(platform)
    settings = work / "firma.tfrc"
    settings.write_text(f"provider_installation {{\nfilesystem_mirror {{ path = {json.dumps(str(mirror))} }}\n}}\n")
    return Engine(str(program), "init", {"TF_CLI_CONFIG_FILE": str(settings)})


def terraform(aws: str, work: Path) -> Engine:
    """Overrides spare Terraform from hashing the AWS provider in every command, which is most of its time."""
    lines = [f'"{source}" = {json.dumps(str(next(it.iterdir())))}' for source, it in packages(aws).items()]
    settings = work / "terraform.tfrc"
    settings.write_text("\n".join(["provider_installation {", "dev_overrides {", *lines, "}", "}", ""]))
    return Engine("terraform", "get", {"TF_CLI_CONFIG_FILE": str(settings), "TF_DATA_DIR": ".terraform-reference"})
