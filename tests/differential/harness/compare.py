"""Runs one case through both engines, and lists the differences."""

import difflib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lab.engine import Engine

from .case import Case, Stage
from .memo import Remembered
from .server import serve
from .side import Record, Side
from .ssh import ssh_variables
from .tofu import BesideTofu

# Every case runs in a folder whose name is hard on careless quoting.
FOLDER = "my prøject"
MOST_LINES = 20
TIMEOUT_SECONDS = 180


@dataclass(frozen=True)
class Difference:
    stage: int
    aspect: str
    lines: list[str]

    def __str__(self) -> str:
        return "\n    ".join([f"stage {self.stage}: {self.aspect}", *self.lines[:MOST_LINES]])


Problem = tuple[str, list[str]]
"""An aspect, and all that is wrong with it."""


def differences(case: Case, firma: str, scratch: Path, memory: Path | None = None) -> list[Difference]:
    """Stops where the states part, since later stages would only repeat it."""
    report = []
    with serve() as their_url, serve() as our_url, ssh_variables(case) as variables:
        peer = case.stages[0].peer
        side = BesideTofu if peer == "tofu" else Side
        reference = engine(peer, scratch / "terraform", their_url, variables, memory and memory / case.name)
        theirs = side(reference, their_url)
        ours = side(engine(firma, scratch / "firma", our_url, variables), our_url)
        for number, stage in enumerate(case.stages, 1):
            wanted, found = theirs.play(stage, number), ours.play(stage, number)
            if number == len(case.stages) and not wanted.failed and not found.failed:
                hand_over(stage, (theirs, wanted), (ours, found))
            problems = [*check_premises(stage, wanted), *compare(stage, (theirs, wanted), (ours, found))]
            report += [Difference(number, *problem) for problem in problems]
            if problems and not are_in_step((theirs, wanted), (ours, found)):
                break
    return report


def engine(program: str, home: Path, server_url: str, variables: dict[str, str], memory: Path | None = None) -> Engine:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("TF_VAR_", "TF_LOG"))}
    env = inherited | {"TF_VAR_server": server_url, "NO_PROXY": "127.0.0.1", "CHECKPOINT_DISABLE": "1"} | variables
    settings = (program, home / FOLDER, env, TIMEOUT_SECONDS, ("-no-color",))
    return Remembered(*settings, memory=memory) if memory else Engine(*settings)


def are_in_step(*sides: tuple[Side, Record]) -> bool:
    return len({side.masked(record.aspects["state"]) for side, record in sides}) == 1


def hand_over(stage: Stage, *sides: tuple[Side, Record]) -> None:
    states = [side.state_file.read_bytes() if side.state_file.exists() else b"" for side, _ in sides]
    for (side, record), state in zip(sides, reversed(states), strict=True):
        record.aspects |= side.look(stage) | side.take_over(stage, state)


def check_premises(stage: Stage, wanted: Record) -> Iterator[Problem]:
    """Two engines also agree on a case with a slip in it, which then tests nothing."""
    if stage.fails not in {wanted.failed, "anywhere"}:
        errors = wanted.aspects.get("errors") or wanted.aspects.get("apply diagnostics")
        yield "premise", [f"the case says fails = {stage.fails}, but under Terraform it is {wanted.failed}: {errors}"]
    if stage.settles and wanted.aspects.get("handover exit code", 0) != 0:
        yield "premise", ["Terraform's plan on firma's state is not empty"]


def compare(stage: Stage, terraform: tuple[Side, Record], firma: tuple[Side, Record]) -> Iterator[Problem]:
    (theirs, wanted), (ours, found) = terraform, firma
    if wanted.failed != found.failed and "failure" not in stage.differs:
        said = [it.aspects.get("errors") or it.aspects.get("apply diagnostics") for it in (wanted, found)]
        yield "failure", [f"Terraform fails in {wanted.failed} {said[0]}, and firma in {found.failed} {said[1]}"]
        return
    differing = {"failure"} if wanted.failed != found.failed else set()
    for aspect in [] if differing else wanted.aspects:
        expected, actual = theirs.masked(wanted.aspects[aspect]), ours.masked(found.aspects[aspect])
        if expected != actual:
            differing.add(aspect)
            if aspect not in stage.differs:
                yield aspect, changed_lines(expected, actual)
    for aspect in stage.differs.keys() - differing:
        yield aspect, ["It is said to differ, but agrees."]


def changed_lines(expected: str, actual: str) -> list[str]:
    lines = difflib.unified_diff(expected.splitlines(), actual.splitlines(), "terraform", "firma", n=0)
    return [line.rstrip() for line in lines if not line.startswith("@@")]
