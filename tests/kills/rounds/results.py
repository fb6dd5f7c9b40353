"""What each round found, the file that keeps it, and the figures."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

FORMAT = 1


@dataclass(frozen=True)
class Result:
    engine: str
    seed: int
    number: int
    whole_tree: bool
    after_writes: int
    killed: bool  # false if the apply ended first
    unreadable: bool
    second_exit: int
    objects: int
    duplicated: list[str]
    lost: list[str]
    invented: list[str]
    in_doubt: list[str]
    left_running: int
    settled: list[str] = field(default_factory=list)  # found, and yet not put in the state

    def faults(self) -> list[str]:
        """The promises that this round broke."""
        broken = {
            "unreadable state": self.unreadable,
            f"duplicated {self.duplicated}": self.duplicated,
            f"lost {self.lost}": self.lost,
            f"found but not saved {self.settled}": self.settled,
            f"only in the state {self.invented}": self.invented,
            f"in doubt though only the command was killed {self.in_doubt}": self.in_doubt and not self.whole_tree,
            "the second apply failed with nothing in doubt": self.second_exit and not self.in_doubt,
            f"{self.left_running} left running": self.left_running,
        }
        return [fault for fault, happened in broken.items() if happened]


FIGURES: dict[str, Callable[[Result], int]] = {
    "Rounds": lambda result: 1,
    "Rounds that ended before the kill": lambda result: not result.killed,
    "Second applies that succeeded": lambda result: result.second_exit == 0,
    "Unreadable states": lambda result: result.unreadable,
    "Objects duplicated": lambda result: len(result.duplicated),
    "Objects neither in the state nor the journal": lambda result: len(result.lost),
    "Objects only in the state": lambda result: len(result.invented),
    "Writes in doubt": lambda result: len(result.in_doubt),
    "Objects found, and still in the journal": lambda result: len(result.settled),
    "Processes left running": lambda result: result.left_running,
    "Rounds that broke a promise": lambda result: bool(result.faults()),
}


def table(results: list[Result]) -> str:
    lines = [f"{'':46}{'command':>9}{'tree':>9}"]
    for name, figure in FIGURES.items():
        sums = [sum(figure(result) for result in results if result.whole_tree == half) for half in (False, True)]
        lines.append(f"{name:46}{sums[0]:9}{sums[1]:9}")
    return "\n".join(lines)


def load(file: Path) -> list[Result]:
    rows = [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []
    if any(row.pop("format", None) != FORMAT for row in rows):
        raise ValueError(f"{file} is not a results file of format {FORMAT}")
    return [Result(**row) for row in rows]


def append(file: Path, result: Result) -> None:
    with file.open("a") as sink:
        print(json.dumps({"format": FORMAT} | asdict(result)), file=sink)
