"""A working directory on a machine of its own: a home and a temporary folder that nobody shares."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from lab.engine import Command, Engine

from .certificates import AUTHORITY
from .front import Answer, Front
from .lab import FIRMA, SCRATCH


@dataclass(frozen=True)
class Backend:
    """A place for a state that no other test uses."""

    type: str
    arguments: dict[str, Any]
    front: Front | None = None
    env: dict[str, str] = field(default_factory=dict)

    def given(self, **arguments: Any) -> "Backend":
        return replace(self, arguments=self.arguments | arguments)


@cache
def _dead_end() -> Front:
    return Front(lambda _: Answer(403))


class Folder:
    def __init__(self, backend: Backend | None, main: str = "", **env: str) -> None:
        self.home = Path(tempfile.mkdtemp(dir=SCRATCH))
        self.path, self.temporary = self.home / "work", self.home / "tmp"
        self.path.mkdir()
        self.temporary.mkdir()
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.temporary),
            "XDG_CACHE_HOME": str(SCRATCH / "cache"),
            "PATH": f"{self.home}:/usr/bin:/bin",
            "TF_CLI_CONFIG_FILE": os.environ["TF_CLI_CONFIG_FILE"],
            "TF_CLI_ARGS": "-no-color",
            "CHECKPOINT_DISABLE": "1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "GCE_METADATA_HOST": _dead_end().host,
            "HTTP_PROXY": _dead_end().url,
            "HTTPS_PROXY": _dead_end().url,
            "SSL_CERT_FILE": str(AUTHORITY),
            "SSL_CERT_DIR": str(self.temporary),
        }
        self.write("main.tf", main)
        if backend:
            self.choose(backend)
        self.env |= env

    def write(self, name: str, text: str) -> str:
        """`~/` starts a path in the home folder."""
        path = self.home / name[2:] if name.startswith("~/") else self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o700)
        return str(path)

    def choose(self, backend: Backend) -> None:
        block = {backend.type: backend.arguments}
        self.write("backend.tf.json", json.dumps({"terraform": block if "cloud" in block else {"backend": block}}))
        self.env |= backend.env

    def copy(self) -> "Folder":
        other = Folder(None)
        other.env = self.env | {name: other.env[name] for name in ("HOME", "TMPDIR")}
        shutil.copytree(self.path, other.path, symlinks=True, dirs_exist_ok=True)
        return other

    @contextmanager
    def start(self, line: str, engine: str = FIRMA) -> Iterator[Command]:
        """If the command still runs when the block is left, it is killed."""
        log = Path(tempfile.mkdtemp(dir=self.home)) / "output"
        command = Engine(engine, self.path, self.env).start(*shlex.split(line), log=log, stdin=subprocess.PIPE)
        with command.process:
            try:
                yield command
            finally:
                command.kill()

    def run(self, line: str, engine: str = FIRMA, status: int = 0) -> str:
        with self.start(line, engine) as run:
            return run.finish(status=status)

    def fail(self, line: str, engine: str = FIRMA) -> str:
        """The output, in one line."""
        return " ".join(self.run(line, engine, status=1).split())

    def state(self) -> Any:
        return json.loads(self.run("state pull"))
