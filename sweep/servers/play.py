"""One round: a fresh server, one write to each victim under one fault, and what is left afterwards."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from sweeper.evidence import REFERENCE, Instance, Plan, calm_plan, errors, read_state
from sweeper.workspace import WIDE, RigError, Run, Workspace

from . import corpus
from .proxy import Fate, Fault, Gate, Outage
from .server import Held, Server


@dataclass(frozen=True)
class Result:
    before: dict[str, Held]
    after: dict[str, Held]
    errors: dict[str, str]
    state: dict[str, Instance]
    plan: Plan
    spared: frozenset[str]
    """The victims that the fault never reached."""


@dataclass(frozen=True)
class Stage:
    server: Server
    gate: Gate
    workspace: Workspace

    def holdings(self) -> dict[str, Held]:
        return {address: self.server.holds(probe) for address, probe in corpus.probes(self.server.provider).items()}

    def ask_for(self, write: str) -> None:
        corpus.ask_for(write, self.workspace, self.server.provider)

    def prepare(self, step: str) -> None:
        run = self.workspace.apply(step, WIDE)
        if run.status:
            raise RigError(f"{self.workspace.engine} failed on a calm {self.server.provider}: {errors(run.events)}")

    def apply_under(self, fault: Fault, victims: frozenset[str], pause: float) -> tuple[Run, frozenset[str]]:
        """The last apply, and the victims that were spared."""
        outage = self.gate.outage = Outage(fault, self._marks(victims))
        try:
            run = self.workspace.apply("unanswered", WIDE, kill_when=outage.is_time_to_kill)
        finally:
            self.gate.outage = None
            outage.end()
        if outage.confused:
            raise RigError(f"one write holds the marks of several blocks: {', '.join(sorted(outage.confused))}")
        if fault.fate is not Fate.DROPPED:
            time.sleep(0 if fault.takes_effect else pause)
            run = self.workspace.apply("apply", WIDE)
        return run, frozenset(outage.spared)

    def plan(self) -> Plan:
        """Terraform's, from the engine's state alone."""
        judge = replace(self.workspace, folder=self.workspace.folder.with_name("judge"), engine=REFERENCE)
        corpus.initialize(judge, self.server.provider)
        for file in [self.workspace.state_file, *self.workspace.folder.glob(f"{self.server.provider}/*.tf")]:
            (judge.folder / file.relative_to(self.workspace.folder)).write_bytes(file.read_bytes())
        return calm_plan(judge)

    def _marks(self, victims: frozenset[str]) -> dict[str, list[str]]:
        """A write to an object that exists may name it by nothing but the key under which it is listed."""
        probes = {address: it for address, it in corpus.probes(self.server.provider).items() if address in victims}
        return {address: [it.mark, *(self.server.holds(it) if it.each else [])] for address, it in probes.items()}


@contextmanager
def stage(kind: type[Server], engine: str, folder: Path, timeout: float) -> Iterator[Stage]:
    """A new server behind its proxy, on which the engine has made what the victims rest on."""
    folder.mkdir(parents=True)
    gate = Gate()
    with closing(kind(folder)) as server:
        server.start()
        with closing(server.proxy(gate)) as proxy:
            made = Stage(server, gate, Workspace(folder / "work", engine, proxy.url, timeout))
            corpus.initialize(made.workspace, kind.provider)
            made.prepare("given")
            yield made


def play(stage: Stage, write: str, fault: Fault | None, victims: frozenset[str], pause: float) -> Result:
    if write != "create":
        stage.ask_for("create")
        stage.prepare("calm")
    stage.ask_for(write)
    before = stage.holdings()
    run, spared = stage.apply_under(fault, victims, pause) if fault else (stage.workspace.apply("apply", WIDE), None)
    state = read_state(stage.workspace.folder)
    return Result(before, stage.holdings(), errors(run.events), state, stage.plan(), spared or frozenset())
