"""A root module that holds each folder of the corpus as a child, and the commands that run in it."""

import json
import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, Self

from lab import state
from lab.engine import Engine, harmless_variables

from .aws import AWS
from .cloud import Cloud

UPDATE = "update"
"""The files in this subfolder are the second stage of a folder."""
WIDE = "-parallelism=60"
"""Most of an apply is the providers' waiting, so they all wait at once."""

Json = dict[str, Any]


class RigError(Exception):
    """The measure could not be taken."""


class Write(StrEnum):
    CREATE = "create"
    UPDATE = "update"
    DELETE = "delete"

    @property
    def options(self) -> list[str]:
        """Of the apply that makes it."""
        return ["-destroy"] if self is Write.DELETE else []


@dataclass(frozen=True)
class Corpus:
    folders: Sequence[Path]
    cloud: Cloud
    version: str
    """Of the provider."""


@dataclass(frozen=True)
class Run:
    status: int
    output: str

    @property
    def events(self) -> list[Json]:
        """A killed command can leave half a line."""
        return [json.loads(line) for line in self.output.splitlines() if line.startswith("{") and line.endswith("}")]


def targets(addresses: Iterable[str]) -> list[str]:
    return [f"-target={address}" for address in sorted(addresses)]


@dataclass(frozen=True)
class Workspace:
    folder: Path
    engine: str
    endpoint: str
    timeout: float
    cloud: Cloud = AWS

    @property
    def state_file(self) -> Path:
        return self.folder / state.FILE

    def initialize(self, corpus: Corpus) -> None:
        for child in corpus.folders:
            shutil.copytree(child, self.folder / child.name)
        shutil.copy(self.cloud.configuration, self.folder)
        provider = self.cloud.provider
        root = {
            "terraform": {
                "required_providers": {provider: {"source": f"hashicorp/{provider}", "version": corpus.version}}
            },
            "module": {child.name: {"source": f"./{child.name}"} for child in corpus.folders},
        }
        (self.folder / "main.tf.json").write_text(json.dumps(root))
        run, lock = self.run("init", ["init", "-no-color"]), self.folder / ".terraform.lock.hcl"
        if run.status or not lock.exists():
            raise RigError(f"{self.engine} init failed:\n{run.output}")
        # With hashes in the lock file, each command would read the whole of a very large provider.
        lock.write_text(re.sub(r" *hashes = \[[^]]*]\n", "", lock.read_text()))

    def copy(self, folder: Path, endpoint: str) -> Self:
        shutil.copytree(self.folder, folder, symlinks=True, ignore=shutil.ignore_patterns("*.log"))
        return replace(self, folder=folder, endpoint=endpoint)

    def begin_update(self) -> None:
        for stage in list(self.folder.glob(f"*/{UPDATE}")):
            shutil.copytree(stage, stage.parent, dirs_exist_ok=True)

    def apply(
        self, step: str, *options: str, env: dict[str, str] | None = None, kill_when: Callable[[], bool] | None = None
    ) -> Run:
        return self.run(step, ["apply", "-auto-approve", "-json", *options], env, kill_when)

    def run(
        self, step: str, args: list[str], env: dict[str, str] | None = None, kill_when: Callable[[], bool] | None = None
    ) -> Run:
        engine = Engine(self.engine, self.folder, environment(self.cloud, self.endpoint), self.timeout)
        command = engine.start(*args, log=self.folder / f"{step}.log", env=env)
        try:
            command.watch(lambda: kill_when and kill_when(), interval=0.2)
        except TimeoutError as error:
            raise RigError(error) from error
        finally:
            command.kill()
        return Run(command.process.wait(), command.output())


def environment(cloud: Cloud, endpoint: str) -> dict[str, str]:
    """The user's own, without any way to a real cloud."""
    defaults = {"FIRMA_CONVERGE_TIMEOUT": "15s", "FIRMA_OFFLINE": "1", "TF_INPUT": "0", "GOGC": "400"}
    return defaults | harmless_variables() | cloud.variables(endpoint)
