"""One round: apply, kill, apply again, and look at the cloud."""

import os
import random
import re
import shutil
import time
from pathlib import Path

from rig import aws
from rig.scenario import Step
from rig.steps import StepRunner

from lab import processes
from lab.engine import Command

from . import census
from .results import Result

HOME = Path(__file__).resolve().parent.parent
OBJECTS = 30
# What a complete apply of main.tf sends: a write for each object, and two more for each security group.
WRITES = 34
LONGEST_DELAY = 0.05
# moto never lags, so a longer search for a lost object would find nothing more.
APPLY = Step(run="apply -auto-approve -no-color", env={"FIRMA_CONVERGE_TIMEOUT": "3s"}, timeout=1800)


class Ground:
    """One initialized folder and one cloud, which every round starts by emptying."""

    def __init__(self, program: Path, scratch: Path, cloud: aws.Cloud) -> None:
        self._scratch, self._cloud = scratch, cloud
        self._folder = scratch / "work"
        self._folder.mkdir()
        shutil.copy(HOME / "main.tf", self._folder)
        shutil.copy(Path(aws.__file__).with_name("provider.tf"), self._folder)
        self._runner = StepRunner(program, self._folder, cloud, show=False)
        outcome = self._runner.run(Step(run="init", timeout=APPLY.timeout), scratch / "init.log")
        if outcome.exit:
            raise RuntimeError(f"init failed:\n{outcome.output}")

    def play(self, label: str, seed: int, number: int) -> Result:
        draw = random.Random(f"{seed}/{number}")
        # Counted in writes, since the time that an apply takes depends on the machine's load.
        after_writes, delay = draw.randint(1, WRITES), draw.uniform(0, LONGEST_DELAY)
        whole_tree = number % 2 == 1
        self._empty()
        try:
            first = self._runner.start(APPLY, self._scratch / "first.log")
            self._await_writes(first, after_writes)
            time.sleep(delay)
            killed = _kill(first, whole_tree=whole_tree)
            # While a run is finishing, its state may be half written; the later check covers that case.
            unreadable = whole_tree and not census.readable(self._folder)
            second = self._runner.run(APPLY, self._scratch / "second.log")
            left_running = len(processes.descendants(os.getpid()))
        finally:
            processes.kill_descendants()
            processes.reap()
        unreadable = unreadable or not census.readable(self._folder)
        in_doubt, settled = self._journal()
        found = census.take(self._cloud, self._folder, in_doubt + settled)
        if second.exit == 0 and found.objects < OBJECTS:
            raise RuntimeError(f"the apply succeeded, yet the cloud has {found.objects} of {OBJECTS} objects")
        return Result(
            engine=label,
            seed=seed,
            number=number,
            whole_tree=whole_tree,
            after_writes=after_writes,
            killed=killed,
            unreadable=unreadable,
            second_exit=second.exit,
            objects=found.objects,
            duplicated=found.duplicated,
            lost=found.lost,
            invented=found.invented,
            in_doubt=in_doubt,
            settled=settled,
            left_running=left_running,
        )

    def _empty(self) -> None:
        self._cloud.reset()
        for file in self._folder.glob("*.tfstate*"):
            file.unlink()

    def _await_writes(self, apply: Command, wanted: int) -> None:
        seen, deadline = 0, time.monotonic() + APPLY.timeout
        while seen < wanted:
            over = apply.has_ended() or time.monotonic() > deadline
            time.sleep(0.01)
            seen += sum(event["kind"] == "write" for event in self._cloud.events())
            if over and seen < wanted:
                raise RuntimeError(f"the apply made only {seen} of {WRITES} writes:\n{apply.output()}")

    def _journal(self) -> tuple[list[str], list[str]]:
        """The creates that are in doubt, and those whose objects were found and await the next apply."""
        if not (self._folder / "terraform.tfstate.journal").exists():
            return [], []
        listing = self._runner.run(Step(run="journal", timeout=APPLY.timeout), self._scratch / "journal.log").output
        return re.findall(r"(?m)^(\S+): create sent ", listing), re.findall(r"(?m)^(\S+): found ", listing)


def _kill(command: Command, *, whole_tree: bool) -> bool:
    """Whether the command was still there to be killed."""
    if whole_tree:
        processes.kill_descendants()
    else:
        command.process.kill()
    killed = command.process.wait() < 0
    if whole_tree:
        processes.reap()
    return killed
