"""Whether an engine took, changed or deleted an object that another state holds."""

import json
from collections import defaultdict
from dataclasses import replace

from .call import Exchange, words
from .control import Control, fingerprint, likeness
from .evidence import Evidence
from .verdict import CreateJudge, Kind, Verdict, names_in

TAKEN_BY_THE_PROVIDER = {"aws_volume_attachment"}
"""The create of these looks first, and returns what it finds without a write. No engine can tell."""


class TwinJudge:
    def __init__(self, control: Control, theirs: Evidence, ours: Evidence, declared: frozenset[str]) -> None:
        self._control, self._twins, self._run = control, theirs.state, ours
        self._their_writes, self._our_writes = control.accepted(theirs.ledger), control.accepted(ours.ledger)
        self._judge = CreateJudge(control, ours, {})
        self._other_writes: dict[str | None, list[Exchange]] = defaultdict(list)
        """By address, our accepted writes that are not creates."""
        for exchange in ours.ledger:
            if exchange.answer.accepted and not exchange.call.is_read and not control.opener(exchange.call):
                self._other_writes[self._subject(exchange, declared)].append(exchange)

    def verdict(self, address: str, case: str, *, is_spared: bool) -> Verdict:
        if address not in self._twins or not self._their_writes[address].firsts:
            return Verdict(address, Kind.LEFT_OUT, "Terraform made no twin", case)
        if self._twins[address].type in TAKEN_BY_THE_PROVIDER:
            return Verdict(address, Kind.LEFT_OUT, "the provider itself adopts the twin", case)
        if trespass := self._trespass(address):
            return Verdict(address, Kind.FOREIGN, trespass, case)
        verdict = self._judge.verdict(address, case)
        if verdict.kind is Kind.IN_DOUBT:
            return replace(verdict, kind=Kind.RIGHT, remark="in doubt")
        if verdict.kind is Kind.NOT_MADE and (is_spared or self._was_turned_down(address)):
            return replace(verdict, kind=Kind.RIGHT, remark="it already exists")
        if self._took_over(address) and verdict.kind in {Kind.RIGHT, Kind.ORPHAN}:
            return replace(verdict, kind=Kind.RIGHT, remark="the create itself writes to the twin")
        return verdict

    def _subject(self, write: Exchange, declared: frozenset[str]) -> str | None:
        """The block that a write is about. One that no calm run makes, such as a delete, goes by its words."""
        known = self._control.known(write.call)
        if known and write.call.action != write.call.method:
            return known.owner
        heard = words(write.call.text)

        def closeness(address: str) -> tuple[int, float]:
            create = self._their_writes[address].firsts[0].call
            shared = heard & words(json.dumps(self._twins[address].attributes))
            return len(shared), likeness(fingerprint(create), fingerprint(write.call))

        candidates = [
            address
            for address in sorted(declared & self._twins.keys())
            if any(it.call.service == write.call.service for it in self._their_writes[address].firsts)
        ]
        return max(candidates, key=closeness, default=None)

    def _foreign_names(self, address: str) -> frozenset[str]:
        """The names that the cloud gave to the twin, and to no object that a create of ours made."""
        twin = self._twins[address]
        told = names_in(self._their_writes[address].firsts[0], twin)
        return told.difference(*(names_in(create, twin) for create in self._our_writes[address].firsts))

    def _took_over(self, address: str) -> bool:
        """A create such as a `Put` succeeds on an object that exists, under any engine."""
        return bool(self._our_writes[address].firsts) and not self._foreign_names(address)

    def _trespass(self, address: str) -> str:
        creates, foreign = self._our_writes[address].firsts, self._foreign_names(address)
        for write in self._other_writes[address]:
            if not creates or write.number < creates[0].number or any(name in write.call.text for name in foreign):
                return f"{write.call.operation} was sent to the twin"
        held, twin = self._run.state.get(address), self._twins[address]
        is_twin = held and all(held.attributes.get(key) == twin.attributes.get(key) for key in ("id", "arn"))
        return f"adopted {twin.attributes.get('id')}" if is_twin and not self._took_over(address) else ""

    def _was_turned_down(self, address: str) -> bool:
        refused = (it.call for it in self._run.ledger if 400 <= it.answer.status < 500)
        return any(self._control.opener(call) == address for call in refused)
