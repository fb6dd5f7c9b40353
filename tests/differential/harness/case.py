"""A case: a folder of numbered stages, each laid over the one before."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

SETTINGS = "stage.toml"


@dataclass(frozen=True)
class Stage:
    """Files to write, and then one plan and its apply. All but `files` comes from stage.toml."""

    files: dict[str, bytes]
    # Options of the plan, and environment variables of every command.
    args: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    # Files to delete, and instances to taint, before the plan.
    remove: list[str] = field(default_factory=list)
    taint: list[str] = field(default_factory=list)
    # Commands that each engine runs between init and the plan, such as ["import", "a.b", "id"]. They may fail.
    commands: list[list[str]] = field(default_factory=list)
    # Whether the stage's files call for another init.
    init: bool = True
    # Where Terraform fails: "plan" (or init) or "apply". With "anywhere", it may also succeed.
    fails: str | None = None
    # Whether dependencies fix the whole order of the writes.
    ordered: bool = False
    # Whether a plan after this stage is empty. Only the last stage is asked.
    settles: bool = True
    # Who firma is compared with: "terraform", or "tofu" for what only OpenTofu has. Only the first stage is asked.
    peer: str = "terraform"
    # Whether the variable `ssh` tells of an SSH server on loopback. Only the first stage is asked.
    sshd: bool = False
    # Aspects in which firma differs on purpose, each with the reason.
    differs: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    name: str
    stages: list[Stage]


def load(folder: Path) -> Case:
    stages = sorted(folder.iterdir(), key=lambda stage: int(stage.name))
    return Case(folder.name, [load_stage(stage) for stage in stages])


def load_stage(folder: Path) -> Stage:
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    settings = tomllib.loads(files.pop(SETTINGS, b"").decode())
    return Stage(files, **settings)
