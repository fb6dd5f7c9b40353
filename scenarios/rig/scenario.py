"""The scenario.toml format. An unknown key is an error, so that a typo cannot drop a check."""

import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

Table = dict[str, Any]


@dataclass(frozen=True)
class Kill:
    """SIGKILL the engine, and only the engine, `seconds` after the write `after` took effect."""

    after: str
    seconds: float = 0


@dataclass(frozen=True)
class Step:
    # What happens, in this order.
    wait: float = 0
    given: list[Table] = field(default_factory=list)  # calls made straight to the cloud
    faults: list[Table] = field(default_factory=list)  # one must fire, unless all are `optional`
    run: str = ""  # the engine's arguments
    vars: Table = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)
    kill: Kill | None = None
    timeout: float = 180

    # What must be true afterwards.
    exit: int = 0
    says: list[str] = field(default_factory=list)
    never_says: list[str] = field(default_factory=list)
    writes: dict[str, int] | None = None  # exact for the actions named; {} means none at all
    rejected: dict[str, int] | None = None  # likewise, for writes that the cloud itself turned down
    holds: list[Table] = field(default_factory=list)  # a query with `equals`, `count` or `equals_state`
    state: list[str] | None = None  # every managed instance; none may be tainted or deposed
    max_seconds: float | None = None

    control: Table = field(default_factory=dict)  # keys to replace under --no-faults
    unrepaired: str = ""  # the error with which Terraform fails this step

    def without_faults(self) -> "Step":
        return replace(self, faults=[], kill=None, **self.control)

    def without_repairs(self) -> "Step":
        """This step with firma's repairs off. If Terraform fails it, that error is all that is expected."""
        step = replace(self, env=self.env | {"FIRMA_CONVERGE": "off"})
        if not self.unrepaired:
            return step
        return replace(step, exit=1, says=[self.unrepaired], never_says=[], writes=None, holds=[], state=None)


@dataclass(frozen=True)
class Scenario:
    folder: Path
    about: str
    steps: list[Step]
    cloud: str | None = None
    providers: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def fails_unrepaired(self) -> bool:
        return any(step.unrepaired for step in self.steps)

    def without_faults(self) -> "Scenario":
        return replace(self, steps=[step.without_faults() for step in self.steps])

    def without_repairs(self) -> "Scenario":
        """The steps up to the first that Terraform fails."""
        for number, step in enumerate(self.steps, start=1):
            if step.unrepaired:
                return replace(self, steps=[step.without_repairs() for step in self.steps[:number]])
        raise ValueError(f"{self.name}: no step has the key `unrepaired`")


def _step(table: Table) -> Step:
    for key in ("says", "never_says"):
        if isinstance(table.get(key), str):
            table[key] = [table[key]]
    if "kill" in table:
        table["kill"] = Kill(**table["kill"])
    return Step(**table)


def load(folder: Path) -> Scenario:
    file = folder / "scenario.toml"
    try:
        table = tomllib.loads(file.read_text())
        steps = [_step(step) for step in table.pop("step")]
        return Scenario(folder=folder.resolve(), steps=steps, **table)
    except (KeyError, TypeError, tomllib.TOMLDecodeError) as error:
        raise ValueError(f"{file}: {error}") from error
