"""Run the steps of a scenario under the engine that is tested."""

import json
import os
import re
import shlex
import signal
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from lab.engine import Command, Engine, harmless_variables

from .cloud import Cloud
from .scenario import Step, Table

DECORATION = re.compile(r"\x1b\[[0-9;]*m|[│╷╵]")


@dataclass
class Outcome:
    exit: int = 0
    output: str = ""
    seconds: float = 0
    timed_out: bool = False
    events: list[Table] = field(default_factory=list)


class StepRunner:
    def __init__(self, program: Path, folder: Path, cloud: Cloud, *, show: bool) -> None:
        self._program, self._folder, self._cloud, self._show = program, folder, cloud, show
        self._started: list[Command] = []

    def run(self, step: Step, log: Path) -> Outcome:
        command = self.start(step, log)
        with log.open("rb") as output:
            outcome = self._watch(command, step, output)
        outcome.output = DECORATION.sub("", command.output())
        return outcome

    def start(self, step: Step, log: Path) -> Command:
        if self._show:
            print(f"\n$ {self._program.name} {step.run}", flush=True)
        engine = Engine(self._program, self._folder, self._environment(step), step.timeout)
        self._started.append(engine.start(*shlex.split(step.run), log=log, start_new_session=True))
        return self._started[-1]

    def _watch(self, command: Command, step: Step, output: BinaryIO) -> Outcome:
        """Wait until the engine ends, or end it as the step says."""
        outcome, kill = Outcome(), step.kill

        def catch_up() -> None:
            outcome.events += self._cloud.events()
            if self._show:
                sys.stdout.buffer.write(output.read())
                sys.stdout.buffer.flush()

        def is_kill_due() -> bool:
            catch_up()
            return kill is not None and any(e["kind"] == "write" and e["action"] == kill.after for e in outcome.events)

        started = time.monotonic()
        try:
            command.watch(is_kill_due)
            if kill and not command.has_ended():
                time.sleep(kill.seconds)
        except TimeoutError:
            outcome.timed_out = True
        command.process.kill()
        outcome.exit, outcome.seconds = command.process.wait(), time.monotonic() - started
        catch_up()
        return outcome

    def close(self) -> None:
        """End whatever the engine left behind, such as the providers of a killed run."""
        for command in self._started:
            with suppress(ProcessLookupError):
                os.killpg(command.process.pid, signal.SIGKILL)
            command.process.wait()

    def _environment(self, step: Step) -> dict[str, str]:
        variables = {f"TF_VAR_{name}": v if isinstance(v, str) else json.dumps(v) for name, v in step.vars.items()}
        unattended = {"TF_INPUT": "0", "TF_IN_AUTOMATION": "1"}
        return harmless_variables() | unattended | self._cloud.env | variables | step.env
