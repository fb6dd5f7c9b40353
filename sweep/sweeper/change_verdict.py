"""What became of each update and each delete, by what the cloud holds."""

from .evidence import WHOLE_OBJECT, completed
from .verdict import Judge, Kind

NEVER_MADE = Kind.BLOCKED, "the calm apply did not make it"


class ChangeJudge(Judge):
    def _failure(self, address: str, *, is_made: bool) -> tuple[Kind, str] | None:
        """The verdict, if the engine does not claim that the write is done."""
        error = self._errors.get(address, "")
        if "in doubt" in error:
            return Kind.IN_DOUBT, "it was made" if is_made else "it was not made"
        if error:
            return Kind.FALSE_FAILURE if is_made else Kind.NOT_MADE, error
        if self._run.status and not is_made and address not in completed(self._run.events):
            return Kind.BLOCKED, self._errors.get("", "")
        return None


class UpdateJudge(ChangeJudge):
    def _judge(self, address: str) -> tuple[Kind, str]:
        if address not in self._prior:
            return NEVER_MADE
        instance, error = self._run.state.get(address), self._errors.get(address, "")
        if not instance:
            return Kind.ORPHAN, f"it has left the state. {error}"
        if instance.deposed:
            return Kind.DUPLICATE, "an object is deposed"
        keeps_id = self._control.prior[address].attributes.get("id") == self._control.resources[address].attributes.get(
            "id"
        )
        if keeps_id and instance.attributes.get("id") != self._prior[address].attributes.get("id"):
            return Kind.WRONG_OBJECT, "another object has taken its place"
        if instance.tainted:
            return Kind.TAINTED, error
        wrong = self._plan_objects(address) or self._unwritten(address)
        if failure := self._failure(address, is_made=not wrong):
            return failure
        return (Kind.WRONG_VALUE, wrong) if wrong else (Kind.RIGHT, self._staleness(address))

    def _unwritten(self, address: str) -> str:
        """No plan shows the loss of a value that the provider does not read back."""
        writes = self._writes[address]
        return "" if writes.firsts or writes.later_actions else "the cloud accepted no write"


class DeleteJudge(ChangeJudge):
    def _judge(self, address: str) -> tuple[Kind, str]:
        if address not in self._prior:
            return NEVER_MADE
        has_vanished = WHOLE_OBJECT in self._run.plan.drift.get(address, ())
        is_made, is_stored = has_vanished or self._got_every_write(address), address in self._run.state
        if not is_made and not is_stored:
            return Kind.ORPHAN, f"it has left only the state. {self._errors.get(address, '')}"
        if failure := self._failure(address, is_made=is_made):
            return failure
        if is_stored and self._run.status:
            return Kind.FALSE_FAILURE if is_made else Kind.BLOCKED, self._errors.get("", "it is still in the state")
        if is_stored:
            return Kind.FALSE_SUCCESS, "it is still in the state"
        return Kind.RIGHT, "" if has_vanished else "the cloud accepted its delete, but no refresh shows it gone"

    def _got_every_write(self, address: str) -> bool:
        """Some deletes only put a setting back, and leave something to read."""
        writes = self._writes[address]
        return bool(writes.firsts) and writes.later_actions >= self._usual_writes[address].later_actions
