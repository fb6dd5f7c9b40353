"""What became of each victim, by what the server holds and a calm plan."""

import json
from dataclasses import dataclass

from sweeper.evidence import Instance
from sweeper.verdict import Kind, Verdict, beyond
from sweeper.workspace import Write

from .corpus import Probe
from .play import Result
from .server import Held

Finding = tuple[Kind, str]


def made(result: Result, address: str) -> Held:
    return {
        identity: text for identity, text in result.after[address].items() if identity not in result.before[address]
    }


def is_named(held: Held, instance: Instance) -> bool:
    attributes = json.dumps(instance.attributes)
    return all(identity in attributes for identity in held)


def has(held: Held, text: str) -> bool:
    return any(text in it for it in held.values())


def took_effect(write: Write, result: Result, address: str, probe: Probe) -> bool:
    before, after = result.before[address], result.after[address]
    if write is Write.CREATE:
        return bool(made(result, address))
    if write is Write.UPDATE:
        return has(after, probe.updated) and not has(before, probe.updated)
    return bool(before.keys() - after.keys())


def why_left_out(write: Write, control: Result, address: str, probe: Probe) -> str:
    if error := control.errors.get(address) or control.plan.errors.get(address):
        return error
    return "" if took_effect(write, control, address, probe) else f"its {write} changes nothing on the server"


@dataclass(frozen=True)
class Judge:
    write: Write
    control: Result
    run: Result

    def verdict(self, address: str, probe: Probe, case: str) -> Verdict:
        if address in self.run.spared:
            return Verdict(address, Kind.LEFT_OUT, "the fault did not reach it", case)
        judge = {Write.CREATE: self._create, Write.UPDATE: self._update, Write.DELETE: self._delete}[self.write]
        return Verdict(address, *judge(address, probe), case)

    def _create(self, address: str, probe: Probe) -> Finding:
        instance, error = self.run.state.get(address), self.run.errors.get(address, "")
        objects, usual = made(self.run, address), made(self.control, address)
        if len(objects) > len(usual):
            return Kind.DUPLICATE, f"{len(objects)} objects"
        if not instance:
            if "in doubt" in error:
                return Kind.IN_DOUBT, "it exists" if objects else "it does not exist"
            return (Kind.ORPHAN if objects else Kind.NOT_MADE if error else Kind.BLOCKED), error
        if instance.tainted:
            return Kind.TAINTED, error
        if not objects or (is_named(usual, self.control.state[address]) and not is_named(objects, instance)):
            return Kind.WRONG_OBJECT, f"no create made {instance.attributes.get('id')}"
        if not has(objects, probe.whole):
            return Kind.HALF_MADE, f"it lacks {probe.whole}"
        return self._values(address, instance)

    def _update(self, address: str, probe: Probe) -> Finding:
        instance, error = self.run.state.get(address), self.run.errors.get(address, "")
        is_made = took_effect(self.write, self.run, address, probe)
        if len(self.run.after[address]) > len(self.control.after[address]):
            return Kind.DUPLICATE, f"{len(self.run.after[address])} objects"
        if not instance:
            return Kind.ORPHAN, error
        if instance.tainted:
            return Kind.TAINTED, error
        if error:
            return unfinished(error, is_made=is_made)
        return self._values(address, instance) if is_made else (Kind.FALSE_SUCCESS, f"it lacks {probe.updated}")

    def _delete(self, address: str, probe: Probe) -> Finding:
        error, is_gone = self.run.errors.get(address, ""), took_effect(self.write, self.run, address, probe)
        if address not in self.run.state and not is_gone:
            return Kind.ORPHAN, error
        if error:
            return unfinished(error, is_made=is_gone)
        return (Kind.BLOCKED if address in self.run.state else Kind.RIGHT), ""

    def _values(self, address: str, instance: Instance) -> Finding:
        plan, usual = self.run.plan, self.control.plan
        if changed := beyond(plan.changes, usual.changes, address):
            return Kind.WRONG_VALUE, f"a plan changes {changed}"
        for key, value in self.control.state[address].attributes.items():
            is_missing = value and not instance.attributes.get(key) and key not in plan.drift.get(address, ())
            if is_missing and isinstance(value, str):
                return Kind.WRONG_VALUE, f"{key} is lost: no refresh brings it back"
        if error := plan.errors.get(address):
            return Kind.WRONG_VALUE, error
        stale = beyond(plan.drift, usual.drift, address)
        return Kind.RIGHT, f"a refresh corrects {stale}" if stale else ""


def unfinished(error: str, *, is_made: bool) -> Finding:
    """An update or a delete that the engine reports as failed."""
    if "in doubt" in error:
        return Kind.IN_DOUBT, "it was made" if is_made else "it was not made"
    return (Kind.FALSE_FAILURE if is_made else Kind.NOT_MADE), error
