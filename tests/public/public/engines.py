"""The two engines, each set up to find the same versions of the providers."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import normal

from lab.engine import Engine

from .cloud import ENVIRONMENT

HOST = "registry.terraform.io"
NAMESPACES = {"kubectl": "gavinbunney"}
SMALL = ["cloudinit", "external", "http", "kubectl", "kubernetes", "local", "null", "random", "time", "tls"]
OVERRIDE_NOTICE = "Provider development overrides are in effect"
TIMEOUT_SECONDS = 3600


@dataclass(frozen=True)
class Side:
    """One side of the comparison, for any folder."""

    program: str
    # The command that makes a folder ready.
    installer: str
    env: dict[str, str]

    def at(self, folder: Path) -> Engine:
        return Engine(self.program, folder, os.environ | ENVIRONMENT | self.env, TIMEOUT_SECONDS, ("-no-color",))

    def install(self, folder: Path) -> None:
        self.at(folder).output(self.installer)

    def validate(self, folder: Path) -> Any:
        engine = self.at(folder)
        if (installed := engine.run(self.installer)).returncode != 0:
            return {"valid": False, "init": normal.errors(installed.stderr)}
        answer = json.loads(engine.run("validate", "-json").stdout)
        stream = [{"type": "diagnostic", "diagnostic": entry} for entry in answer["diagnostics"]]
        return {"valid": answer["valid"], "diagnostics": normal.stream_diagnostics(stream, [OVERRIDE_NOTICE])}

    def plan(self, folder: Path) -> dict[str, str]:
        """Saves a plan, and gives it as text and as JSON."""
        engine = self.at(folder)
        text = engine.output("plan", "-input=false", "-out=saved.plan")
        return {"text": text, "json": engine.output("show", "-json", "saved.plan")}


def packages(aws: str) -> dict[str, Path]:
    """The folder of each provider's version in the lab, by its source."""
    mirror = Path(os.environ["FIRMA_LAB"]) / "mirror" / HOST / "hashicorp"
    versions = {name: max(path.name for path in (mirror / name).iterdir()) for name in SMALL}
    versions |= {"aws": aws, "helm": "2.17.0" if aws.startswith("5.") else "3.1.2"}
    return {f"{NAMESPACES.get(name, 'hashicorp')}/{name}": mirror / name / it for name, it in versions.items()}


def firma(program: Path, aws: str, work: Path) -> Side:
    mirror = work / "mirror"
    shutil.rmtree(mirror, ignore_errors=True)
    for source, version in packages(aws).items():
        (mirror / HOST / source / version.name).mkdir(parents=True)
        for platform in version.iterdir():
            (mirror / HOST / source / version.name / platform.name).symlink_to(platform)
    settings = work / "firma.tfrc"
    settings.write_text(f"provider_installation {{\nfilesystem_mirror {{ path = {json.dumps(str(mirror))} }}\n}}\n")
    return Side(str(program), "init", {"TF_CLI_CONFIG_FILE": str(settings)})


def terraform(aws: str, work: Path) -> Side:
    """Overrides spare Terraform from hashing the AWS provider in every command, which is most of its time."""
    lines = [f'"{source}" = {json.dumps(str(next(it.iterdir())))}' for source, it in packages(aws).items()]
    settings = work / "terraform.tfrc"
    settings.write_text("\n".join(["provider_installation {", "dev_overrides {", *lines, "}", "}", ""]))
    return Side("terraform", "get", {"TF_CLI_CONFIG_FILE": str(settings), "TF_DATA_DIR": ".terraform-reference"})
