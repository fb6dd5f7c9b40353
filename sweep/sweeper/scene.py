"""A cloud and a working folder that belong together. A round starts from a copy of both."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from .evidence import Evidence, Plan, read_state
from .front import Front
from .workspace import Run, Workspace
from .world import World


@dataclass(frozen=True)
class Scene:
    front: Front
    workspace: Workspace

    @classmethod
    def copy_of(cls, world: World, workspace: Workspace, folder: Path) -> Self:
        front = Front(workspace.cloud, world.copy(), folder / "calls.log")
        return cls(front, workspace.copy(folder / "work", front.url))

    def evidence(self, run: Run, make_plan: Callable[[], Plan] = Plan) -> Evidence:
        """The calls of the plan are no part of the ledger. The cloud must be calm by now."""
        ledger = list(self.front.ledger)
        return Evidence(ledger, run.events, read_state(self.workspace.folder), make_plan(), run.status)

    def close(self) -> None:
        self.front.close()
