"""A working copy of the checkouts, which needs no registry and no real cloud."""

import os
import re
import shutil
from pathlib import Path

# Modules that the checkouts call, and that are not under test themselves.
DEPENDENCIES = "dependencies"
REGISTRY_CALL = re.compile(
    r'^(?P<start> *source *= *)"[\w-]+/(?P<name>[\w-]+)/(?P<system>\w+)(?://(?P<inside>[^"]+))?".*\n'
    r"(?P<version> *version *=.*\n)?",
    re.MULTILINE,
)
AWS_BLOCK = re.compile(r'^provider "aws" \{\n(.*?)^\}', re.MULTILINE | re.DOTALL)
SERVICES = ["autoscaling", "cloudwatchlogs", "ec2", "eks", "iam", "kms", "s3", "s3control", "sns", "sqs", "ssm", "sts"]


def copy(checkouts: Path, tree: Path) -> None:
    shutil.rmtree(tree, ignore_errors=True)
    shutil.copytree(checkouts, tree, ignore=shutil.ignore_patterns(".git", ".terraform*"))
    for file in tree.rglob("*.tf"):
        file.write_text(with_local_sources(file, tree))


def with_local_sources(file: Path, tree: Path) -> str:
    """Keeps every line where it was."""

    def local(call: re.Match[str]) -> str:
        name = f"terraform-{call['system']}-{call['name']}"
        module = tree / name if (tree / name).exists() else tree / DEPENDENCIES / name
        path = os.path.relpath(module / (call["inside"] or ""), file.parent)
        return f'{call["start"]}"./{path}"\n' + ("\n" if call["version"] else "")

    return REGISTRY_CALL.sub(local, file.read_text())


def folders(tree: Path) -> list[str]:
    found = {file.parent.relative_to(tree) for file in tree.rglob("*.tf")}
    return sorted(str(folder) for folder in found if folder.parts[0] != DEPENDENCIES)


def point_at(endpoint: str, folder: Path) -> None:
    """Overrides each aws provider block of an example."""
    text = "".join(file.read_text() for file in sorted(folder.glob("*.tf")))
    lines = []
    for body in AWS_BLOCK.findall(text):
        lines += ['provider "aws" {', *re.findall(r"^ *alias *=.*", body, re.MULTILINE)]
        lines += ["s3_use_path_style = true", "skip_metadata_api_check = true", "max_retries = 1"]
        lines += ["endpoints {", *(f'{service} = "{endpoint}"' for service in SERVICES), "}", "}"]
    (folder / "moto_override.tf").write_text("\n".join(lines) + "\n")
