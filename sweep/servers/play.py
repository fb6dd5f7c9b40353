"""One round: a fresh server, one write to each victim under one fault, and what is left afterwards."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from sweeper.evidence import REFERENCE, Instance, Plan, calm_plan, errors, read_state
from sweeper.faults import Delivery, Loss
from sweeper.workspace import WIDE, RigError, Run, Workspace, Write

from . import corpus
from .proxy import Gate, Outage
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

    def ask_for(self, write: Write) -> None:
        corpus.ask_for(write, self.workspace, self.server.provider)

    def prepare(self, step: str) -> None:
        run = self.workspace.apply(step, WIDE)
        if run.status:
            raise RigError(f"{self.workspace.engine} failed on a calm {self.server.provider}: {errors(run.events)}")

    def apply_under(self, loss: Loss, victims: frozenset[str], pause: float) -> tuple[Run, frozenset[str]]:
        """The last apply, and the victims that were spared."""
        outage = self.gate.outage = Outage(loss, self._marks(victims))
        try:
            run = self.workspace.apply("unanswered", WIDE, kill_when=outage.is_time_to_kill)
        finally:
            self.gate.outage = None
            outage.end()
        if outage.confused:
            raise RigError(f"one write holds the marks of several blocks: {', '.join(sorted(outage.confused))}")
        if loss.delivery is Delivery.HOLD or not loss.takes_effect:
            time.sleep(0 if loss.takes_effect else pause)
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


def play(stage: Stage, write: Write, loss: Loss | None, victims: frozenset[str], pause: float) -> Result:
    if write is not Write.CREATE:
        stage.ask_for(Write.CREATE)
        stage.prepare("calm")
    stage.ask_for(write)
    before = stage.holdings()
    if loss:
        run, spared = stage.apply_under(loss, victims, pause if write is Write.CREATE else 0)
    else:
        run, spared = stage.workspace.apply("apply", WIDE), frozenset()
    state = read_state(stage.workspace.folder)
    return Result(before, stage.holdings(), errors(run.events), state, stage.plan(), spared)
