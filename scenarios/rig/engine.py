"""Run the engine under test, one step at a time."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from .cloud import Cloud
from .scenario import Step, Table

# Real credentials, proxies and personal settings must not reach the engine.
FOREIGN = re.compile(r"(?i:.*_proxy)|AWS_(?!EC2_METADATA_DISABLED).*|ARM_.*|TF_(VAR_.*|CLI_ARGS.*|DATA_DIR|WORKSPACE)")
DECORATION = re.compile(r"\x1b\[[0-9;]*m|[│╷╵]")


@dataclass
class Outcome:
    exit: int = 0
    output: str = ""
    seconds: float = 0
    timed_out: bool = False
    events: list[Table] = field(default_factory=list)


class Engine:
    def __init__(self, program: Path, folder: Path, cloud: Cloud, *, show: bool) -> None:
        self._program, self._folder, self._cloud, self._show = program, folder, cloud, show
        self._started: list[subprocess.Popen[bytes]] = []

    def run(self, step: Step, log: Path) -> Outcome:
        if self._show:
            print(f"\n$ {self._program.name} {step.run}", flush=True)
        # A file rather than a pipe, which the children of a killed engine would hold open.
        with log.open("wb") as sink:
            process = subprocess.Popen(
                [self._program, *shlex.split(step.run)],
                cwd=self._folder,
                env=self._environment(step),
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=sink,
                start_new_session=True,
            )
        self._started.append(process)
        with log.open("rb") as output:
            outcome = self._watch(process, step, output)
        outcome.output = DECORATION.sub("", log.read_text(errors="replace"))
        return outcome

    def _watch(self, process: subprocess.Popen[bytes], step: Step, output: BinaryIO) -> Outcome:
        """Wait until the engine ends, or end it as the step says."""
        outcome, kill = Outcome(), step.kill
        started = time.monotonic()
        while process.poll() is None:
            time.sleep(0.02)
            self._echo(output)
            outcome.events += self._cloud.events()
            if kill and any(e["kind"] == "write" and e["action"] == kill.after for e in outcome.events):
                time.sleep(kill.seconds)
            elif time.monotonic() - started > step.timeout:
                outcome.timed_out = True
            else:
                continue
            process.kill()
            process.wait()
        outcome.exit, outcome.seconds = process.returncode, time.monotonic() - started
        outcome.events += self._cloud.events()
        self._echo(output)
        return outcome

    def _echo(self, output: BinaryIO) -> None:
        if self._show:
            sys.stdout.buffer.write(output.read())
            sys.stdout.buffer.flush()

    def close(self) -> None:
        """End whatever the engine left behind, such as the providers of a killed run."""
        for process in self._started:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _environment(self, step: Step) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if not FOREIGN.fullmatch(name)}
        variables = {f"TF_VAR_{name}": v if isinstance(v, str) else json.dumps(v) for name, v in step.vars.items()}
        return inherited | {"TF_INPUT": "0", "TF_IN_AUTOMATION": "1"} | self._cloud.env | variables | step.env
