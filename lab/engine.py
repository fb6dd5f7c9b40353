"""An engine (firma, Terraform or OpenTofu) in a folder. Every suite and benchmark runs its commands through this."""

import os
import re
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .processes import kill_tree
from .waiting import PATIENCE, wait_until

FOREIGN = re.compile(r"(?i:.*_proxy)|AWS_(?!EC2_METADATA_DISABLED).*|ARM_.*|TF_(VAR_.*|CLI_ARGS.*|DATA_DIR|WORKSPACE)")

Variables = Mapping[str, str]
Ended = subprocess.CompletedProcess[str]


class Failure(RuntimeError):
    """A command did not end with the status that it had to."""


def harmless_variables() -> dict[str, str]:
    """This process's variables, without real credentials, proxies and personal settings."""
    return {name: value for name, value in os.environ.items() if not FOREIGN.fullmatch(name)}


@dataclass(frozen=True)
class Engine:
    program: str | Path
    folder: Path
    env: Variables = field(default_factory=os.environ.copy)
    """All the variables that a command gets, but for those that are given with it."""
    timeout: float = PATIENCE
    options: tuple[str, ...] = ()
    """They follow the first word of every command."""

    def run(self, *words: str, env: Variables | None = None, answer: str = "", status: int | None = None) -> Ended:
        """Runs a command to its end. With a `status`, any other is a `Failure`."""
        pipe = subprocess.PIPE
        with self.spawn(*words, env=env, stdin=pipe, stdout=pipe, stderr=pipe, encoding="utf-8") as process:
            try:
                stdout, stderr = process.communicate(answer, self.timeout)
            finally:
                kill_tree(process)
        _check(process, status, stderr + stdout)
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def output(self, *words: str, env: Variables | None = None) -> str:
        """The standard output of a command that must succeed."""
        return self.run(*words, env=env, status=0).stdout

    def start(self, *words: str, log: Path, env: Variables | None = None, **popen_options: Any) -> "Command":
        """Its output goes to a file rather than a pipe, which the children of a killed engine would hold open."""
        with log.open("wb") as sink:
            process = self.spawn(*words, env=env, stdout=sink, stderr=sink, **popen_options)
        return Command(process, log, self.timeout)

    def spawn(self, *words: str, env: Variables | None = None, **popen_options: Any) -> subprocess.Popen[Any]:
        """The bare process, for a caller that reads its streams or waits for it in a way of its own."""
        popen_options.setdefault("stdin", subprocess.DEVNULL)
        line = [self.program, *words[:1], *self.options, *words[1:]]
        return subprocess.Popen(line, cwd=self.folder, env={**self.env, **(env or {})}, **popen_options)


@dataclass(frozen=True)
class Command:
    """One that has been started, and writes both of its streams to `log`."""

    process: subprocess.Popen[bytes]
    log: Path
    timeout: float

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def watch(self, until: Callable[[], object], interval: float = 0.02) -> None:
        """Waits for its end, or for `until` to hold. Past the timeout, raises `TimeoutError` and leaves it running."""
        deadline = time.monotonic() + self.timeout
        while not self.has_ended() and not until():
            if time.monotonic() > deadline:
                raise TimeoutError(f"{_line(self.process)} took more than {self.timeout:g} s; see {self.log}")
            time.sleep(interval)

    def wait_for(self, text: str) -> None:
        wait_until(lambda: self.has_ended() or text in self.output(), self.output, self.timeout)
        if text not in self.output():
            raise Failure(f"{_line(self.process)} ended without saying {text!r}:\n{self.output()}")

    def finish(self, answer: str = "", status: int | None = 0) -> str:
        """Types the answer, if it was started with a pipe for one, and gives all of its output."""
        self.process.communicate(answer.encode(), self.timeout)
        output = self.output()
        _check(self.process, status, output)
        return output

    def kill(self) -> None:
        """Ends it and all that it has started, as a power cut would."""
        kill_tree(self.process)


def _check(process: subprocess.Popen[Any], status: int | None, output: str) -> None:
    if status is not None and process.returncode != status:
        raise Failure(f"{_line(process)} exited {process.returncode}, not {status}:\n{output}")


def _line(process: subprocess.Popen[Any]) -> str:
    assert isinstance(process.args, list)
    return " ".join(map(str, process.args))
