"""The fault `refused`: which writes are refused in which round, and what an engine makes of them."""

import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .bench import Bench
from .call import Call
from .control import Control, KnownWrite
from .evidence import REFERENCE, Instance, errors, read_state
from .faults import Calm, Outcome
from .refusals import DENIED, WORDINGS, Wording, refusal
from .workspace import WIDE, Json, Workspace, targets
from .world import World

PATIENT_SENDS = 3
"""Providers retry some wordings for minutes. After this many sends the wording is `denied`, which they do not."""


@dataclass(frozen=True)
class Trial:
    """One write of one resource, refused in one wording."""

    address: str
    step: int
    write: KnownWrite
    wording: Wording


@dataclass(frozen=True)
class Fate:
    """What became of the resource of a trial."""

    exit_status: int
    error: str
    sends: int
    """Of the refused write."""
    accepted: int
    """How many times the first write of the create or update was accepted."""
    prior: Json
    stored: Instance | None
    dependent_ran: bool


class Refusing(Calm):
    def __init__(self, live: World, control: Control, trials: Sequence[Trial]) -> None:
        super().__init__(live)
        self._control = control
        self._trials: dict[KnownWrite | None, Trial] = {trial.write: trial for trial in trials}
        self.sends: Counter[Trial] = Counter()

    def handle(self, call: Call, arrived: float) -> Outcome:
        trial = self._trials.get(self._control.known(call))
        if not trial:
            return super().handle(call, arrived)
        self.sends[trial] += 1
        return Outcome(refusal(call, trial.wording if self.sends[trial] <= PATIENT_SENDS else DENIED))


def trials_of(control: Control, address: str, kinds: Sequence[str]) -> Iterator[Trial]:
    """Each write is refused, and each operation meets each kind of wording. Writes of one operation share them."""
    operations: dict[str, list[int]] = defaultdict(list)
    for step, write in enumerate(control.steps[address]):
        operations[write.operation].append(step)
    for steps in operations.values():
        for turn in range(max(len(steps), len(kinds))):
            step, wordings = steps[turn % len(steps)], WORDINGS[kinds[turn % len(kinds)]]
            wording = wordings[(zlib.crc32(address.encode()) + step) % len(wordings)]
            yield Trial(address, step, control.steps[address][step], wording)


def pack(control: Control, kinds: Sequence[str]) -> list[list[Trial]]:
    """Few rounds, in none of which a refusal keeps another trial from being reached."""
    lineage = {address: control.dependencies([address]) | {address} for address in control.resources}
    rounds: list[list[Trial]] = []
    for address in (it for level in control.levels() for it in sorted(level)):
        for trial in trials_of(control, address, kinds):
            free = next((it for it in rounds if not any(other.address in lineage[address] for other in it)), None)
            if free is None:
                rounds.append([trial])
            else:
                free.append(trial)
    return rounds


def add_dependents(workspace: Workspace, addresses: Sequence[str]) -> dict[str, str]:
    """Give each address a resource that must not run if it fails, and return the address of that."""
    modules: dict[str, Json] = defaultdict(dict)
    dependents = {}
    for address in addresses:
        _, module, type_name, name = address.split(".")
        modules[module][f"after_{type_name}_{name}"] = {"depends_on": [f"{type_name}.{name}"]}
        dependents[address] = f"module.{module}.terraform_data.after_{type_name}_{name}"
    for module, blocks in modules.items():
        file = workspace.folder / module / "dependents.tf.json"
        file.write_text(json.dumps({"resource": {"terraform_data": blocks}}))
    return dependents


@dataclass(frozen=True)
class RefusedRound:
    bench: Bench
    control: Control
    name: str
    trials: Sequence[Trial]

    def expected(self) -> list[Fate]:
        """What Terraform makes of it."""
        key = repr([self.control.write, [(it.address, sorted(it.write.fingerprint), it.wording) for it in self.trials]])
        return self.bench.cache.recall(key, lambda: self.observe(REFERENCE))

    def observe(self, engine: str) -> list[Fate]:
        base = self.bench.start(engine, self.control.write)
        with self.bench.fork(base, self.name + ("-reference" if engine == REFERENCE else "")) as scene:
            prior = read_state(scene.workspace.folder)
            control = self.control.starting_from(prior)
            dependents = add_dependents(scene.workspace, [trial.address for trial in self.trials])
            fault = Refusing(scene.front.live, control, self.trials)
            scene.front.set_fault(fault)
            run = scene.workspace.apply("apply", WIDE, *targets(dependents.values()))
            evidence = scene.evidence(run)
        said, writes = errors(evidence.events), control.accepted(evidence.ledger)
        return [
            Fate(
                exit_status=run.status,
                error=said.get(trial.address, ""),
                sends=fault.sends[trial],
                accepted=len(writes[trial.address].firsts),
                prior=prior[trial.address].attributes if trial.address in prior else {},
                stored=evidence.state.get(trial.address),
                dependent_ran=dependents[trial.address] in evidence.state,
            )
            for trial in self.trials
        ]


def refused_rounds(bench: Bench, control: Control, kinds: Sequence[str]) -> list[RefusedRound]:
    packs = enumerate(pack(control, kinds), start=1)
    return [RefusedRound(bench, control, f"refused-{control.write}-{n}", trials) for n, trials in packs]
