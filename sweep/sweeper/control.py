"""The control: Terraform on a calm cloud. It shows what a right run looks like, and whose each write is."""

import copy
import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Self

from .call import GENERATED, Call, Exchange, words
from .cloud import Traces
from .evidence import Evidence, Instance, Plan, calm_plan, errors, read_state
from .scene import Scene
from .workspace import WIDE, Write
from .world import World

LEAST_LIKENESS = 0.3


@dataclass(frozen=True)
class Recording:
    write: Write
    evidence: Evidence
    types: dict[int, str]
    """By the number of a call, the resource type that made it."""
    prior: dict[str, Instance]
    """The state before the apply."""


@dataclass(frozen=True)
class KnownWrite:
    fingerprint: frozenset[str]
    owner: str | None
    is_first: bool
    operation: str


@dataclass(frozen=True)
class Writes:
    firsts: list[Exchange] = field(default_factory=list)
    """Each time that the first write of its create, update or delete was accepted."""
    later_actions: set[str] = field(default_factory=set)
    """The further steps, such as setting an attribute."""


def record(scene: Scene, write: Write) -> Recording:
    log, prior = scene.workspace.folder / "provider.log", read_state(scene.workspace.folder)
    logging = {"TF_LOG_PROVIDER": "debug", "TF_LOG_PATH": str(log)}
    run = scene.workspace.apply("apply", WIDE, *write.options, env=logging)
    evidence = scene.evidence(run, Plan if write is Write.DELETE else partial(calm_plan, scene.workspace))
    ids = {address: str(it.attributes.get("id")) for address, it in (prior | evidence.state).items()}
    traces = Traces(evidence.ledger, evidence.events, log.read_text(errors="replace"), ids)
    return Recording(write, evidence, scene.workspace.cloud.callers(traces), prior)


def fingerprint(call: Call) -> frozenset[str]:
    """Each three letters of its lasting words. Whole words would run together in a binary protocol."""
    lasting = (f" {word} " for word in words(call.text) if not GENERATED.search(word))
    return frozenset(word[at : at + 3] for word in lasting for at in range(len(word) - 2))


def holders(state: dict[str, Instance]) -> dict[str, str]:
    """By each generated word of an id, the address of its object. A child's id can repeat its parent's."""
    ids = {address: str(it.attributes.get("id")) for address, it in state.items()}
    longest_first = sorted(ids, key=lambda address: (-len(words(ids[address])), address))
    return {word: address for address in longest_first for word in words(ids[address]) if GENERATED.search(word)}


def likeness(a: frozenset[str], b: frozenset[str]) -> float:
    return len(a & b) / len(a | b) if a or b else 1.0


class Control:
    def __init__(self, recording: Recording) -> None:
        self.write = recording.write
        self.evidence = recording.evidence
        self.prior = recording.prior
        self._declared = self.prior | self.evidence.state
        self._holders = holders(self.prior)
        self.steps: dict[str | None, list[KnownWrite]] = defaultdict(list)
        """By address, its writes in order."""
        self._writes: dict[tuple[str, str], list[KnownWrite]] = defaultdict(list)
        firsts: dict[str, Exchange] = {}
        for exchange in self.evidence.ledger:
            call = exchange.call
            if not call.is_read and exchange.answer.accepted:
                owner = self._owner(exchange, recording.types.get(exchange.number))
                is_first = owner is not None and firsts.setdefault(owner, exchange) is exchange
                write = KnownWrite(self._fingerprint(call), owner, is_first, call.operation)
                self._writes[call.service, call.action].append(write)
                if self.known(call) is write:
                    self.steps[owner].append(write)

        self.left_out = errors(self.evidence.events) | self.evidence.plan.errors
        """By address, why it cannot be measured."""
        for address in self._declared:
            if address not in firsts:
                self.left_out.setdefault(address, "it makes no write")
            elif self.opener(firsts[address].call) != address:
                self.left_out.setdefault(address, "its first write looks like another block's")
        self.resources = {name: it for name, it in self._declared.items() if name not in self.left_out}
        self.usual_writes = self.accepted(self.evidence.ledger)
        last_calls = {type_name: number for number, type_name in sorted(recording.types.items())}
        self.without_next_call = frozenset(
            address for address, it in self.resources.items() if last_calls[it.type] == firsts[address].number
        )
        """The addresses about which the provider makes no call after their first write."""

    def starting_from(self, prior: dict[str, Instance]) -> Self:
        """The same, for a run whose objects have other ids."""
        control = copy.copy(self)
        control._holders = holders(prior)
        return control

    def _fingerprint(self, call: Call) -> frozenset[str]:
        """Two deletes may differ in nothing but an id, so that stands for its address."""
        return fingerprint(call) | {self._holders[word] for word in words(call.text) if word in self._holders}

    def _owner(self, exchange: Exchange, type_name: str | None) -> str | None:
        """Of the blocks of that type, the one whose values the exchange has most of."""
        heard = words(exchange.call.text) | words(exchange.answer.text)
        scores = {
            address: len(heard & words(json.dumps(instance.attributes)))
            for address, instance in self._declared.items()
            if instance.type == type_name
        }
        return max(scores, key=scores.__getitem__, default=None)

    def known(self, call: Call) -> KnownWrite | None:
        """The control's write that is most like this call."""
        if call.is_read:
            return None
        heard = self._fingerprint(call)
        candidates = self._writes.get((call.service, call.action), [])
        best = max(candidates, key=lambda it: likeness(it.fingerprint, heard), default=None)
        return best if best and likeness(best.fingerprint, heard) >= LEAST_LIKENESS else None

    def opener(self, call: Call) -> str | None:
        """The address whose first write this is."""
        known = self.known(call)
        return known.owner if known and known.is_first else None

    def accepted(self, ledger: list[Exchange]) -> dict[str | None, Writes]:
        """By address, the writes that the cloud accepted."""
        found: dict[str | None, Writes] = defaultdict(Writes)
        for exchange in ledger:
            if exchange.answer.accepted and (known := self.known(exchange.call)):
                if known.is_first:
                    found[known.owner].firsts.append(exchange)
                else:
                    found[known.owner].later_actions.add(exchange.call.action)
        return found

    def can_read(self, value: object) -> bool:
        reads = (it.answer for it in self.evidence.ledger if it.call.is_read)
        return any(str(value) in f"{answer.text} {answer.headers}" for answer in reads)

    def dependencies(self, addresses: Iterable[str]) -> frozenset[str]:
        """All that these rest on, however far down."""
        state = self._declared
        direct = frozenset(it for address in addresses for it in state[address].dependencies if it in state)
        return direct | self.dependencies(direct) if direct else direct

    def forerunners(self, addresses: frozenset[str]) -> frozenset[str]:
        """All that is written before these."""
        if self.write is Write.DELETE:
            return frozenset(it for it in self._declared if self.dependencies([it]) & addresses)
        below = self.dependencies(addresses)
        return below.intersection(self.steps) if self.write is Write.UPDATE else below

    def levels(self) -> list[frozenset[str]]:
        """The resources in the order of their writes. None waits for another of its level."""
        waiting = {address: self.forerunners(frozenset([address])) for address in self.resources}
        levels = []
        while waiting:
            levels.append(frozenset(address for address, before in waiting.items() if before.isdisjoint(waiting)))
            waiting = {address: before for address, before in waiting.items() if address not in levels[-1]}
        return levels

    def warm_up(self, world: World) -> None:
        """One read of each service makes moto load it, which each snapshot would otherwise do again."""
        reads = {it.call.service: it.call for it in reversed(self.evidence.ledger) if it.call.is_read}
        for call in reads.values():
            world.ask(call)
