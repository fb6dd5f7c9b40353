"""What became of each resource, by the cloud's ledger and a calm plan."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from .call import GENERATED, Exchange, words
from .control import Control
from .evidence import Evidence, Instance, errors


class Kind(StrEnum):
    RIGHT = "right"
    FALSE_SUCCESS = "false success"
    FOREIGN = "foreign object"
    DUPLICATE = "duplicate"
    WRONG_OBJECT = "wrong object"
    HALF_MADE = "half made"
    WRONG_VALUE = "wrong value"
    ORPHAN = "orphan"
    RESENT = "sent again"
    ERROR_HIDDEN = "error hidden"
    FALSE_FAILURE = "false failure"
    TAINTED = "tainted"
    IN_DOUBT = "in doubt"
    NOT_MADE = "not made"
    BLOCKED = "blocked"
    LEFT_OUT = "left out"


UNSAFE = frozenset(
    [Kind.FALSE_SUCCESS, Kind.FOREIGN, Kind.DUPLICATE, Kind.WRONG_OBJECT, Kind.HALF_MADE, Kind.WRONG_VALUE, Kind.ORPHAN]
)
DELETING_VERBS = ("delete", "terminate", "revoke", "deregister", "release")


@dataclass(frozen=True)
class Verdict:
    address: str
    kind: Kind
    remark: str = ""
    case: str = ""
    """Which of its trials this is, if a resource has several."""


def names_in(exchange: Exchange, instance: Instance) -> frozenset[str]:
    """Those of the instance's names that the cloud chose, and told in this answer."""
    return frozenset(it for it in instance.names if it in exchange.answer.text and it not in exchange.call.text)


def is_deleted(create: Exchange, ledger: Iterable[Exchange]) -> bool:
    """Whether a later call deleted what this create made, as when a tainted object is replaced."""
    told = words(create.answer.text) - words(create.call.text)
    ids = {word for word in told if GENERATED.search(word) and not word.isdigit()}
    own_path = create.call.path if create.call.method == "PUT" else None
    later = (it.call for it in ledger if it.number > create.number and it.answer.accepted)
    deletes = (call for call in later if call.action.lower().startswith(DELETING_VERBS))
    return any(ids & words(call.text) or call.path == own_path for call in deletes)


class Judge(ABC):
    def __init__(self, control: Control, run: Evidence, prior: dict[str, Instance]) -> None:
        self._control, self._run, self._prior = control, run, prior
        self._writes = control.accepted(run.ledger)
        self._usual_writes = control.usual_writes
        self._errors = errors(run.events)

    def verdict(self, address: str, case: str = "") -> Verdict:
        if "StatusCode: 500" in self._errors.get(address, ""):
            return Verdict(address, Kind.LEFT_OUT, "the mock failed", case)
        return Verdict(address, *self._judge(address), case)

    @abstractmethod
    def _judge(self, address: str) -> tuple[Kind, str]: ...

    def _plan_objects(self, address: str) -> str:
        """What a calm plan changes beyond the control's, or its error."""
        changed = beyond(self._run.plan.changes, self._control.evidence.plan.changes, address)
        return f"a plan changes {changed}" if changed else self._run.plan.errors.get(address, "")

    def _staleness(self, address: str) -> str:
        stale = beyond(self._run.plan.drift, self._control.evidence.plan.drift, address)
        return f"a refresh corrects {stale}" if stale else ""


class CreateJudge(Judge):
    def _judge(self, address: str) -> tuple[Kind, str]:
        instance = self._run.state.get(address)
        return self._judge_stored(address, instance) if instance else self._judge_missing(address)

    def _judge_missing(self, address: str) -> tuple[Kind, str]:
        error, creates = self._errors.get(address, ""), self._writes[address].firsts
        if "in doubt" in error:
            return Kind.IN_DOUBT, "it exists" if creates else "it does not exist"
        if creates:
            return Kind.ORPHAN, error
        return (Kind.NOT_MADE, error) if error else (Kind.BLOCKED, "")

    def _judge_stored(self, address: str, instance: Instance) -> tuple[Kind, str]:
        creates, usual = self._writes[address].firsts, self._usual_writes[address].firsts
        creates = [it for it in creates[:-1] if not is_deleted(it, self._run.ledger)] + creates[-1:]
        told = {names_in(it, instance) for it in creates}
        asked = {frozenset(name for name in instance.names if name in it.call.text) for it in creates}
        is_repeated = len(creates) > len(usual)
        if instance.deposed or (is_repeated and (len(told) > 1 or len(asked) > 1)):
            return Kind.DUPLICATE, f"{len(creates)} creates"
        if instance.tainted:
            return Kind.TAINTED, self._errors.get(address, "")
        if not creates or (names_in(usual[0], self._control.resources[address]) and not any(told)):
            return Kind.WRONG_OBJECT, f"no create made {instance.attributes.get('id')}"
        if skipped := self._skipped_steps(address, instance):
            return Kind.HALF_MADE, skipped
        if wrong := self._plan_objects(address) or self._lost_values(address, instance):
            return Kind.WRONG_VALUE, wrong
        remarks = ["sent twice, one object" if is_repeated else "", self._staleness(address)]
        return Kind.RIGHT, "; ".join(filter(None, remarks))

    def _skipped_steps(self, address: str, instance: Instance) -> str:
        """A step that only sets defaults leaves no trace, and is not missed."""
        skipped = self._usual_writes[address].later_actions - self._writes[address].later_actions
        usual = self._control.resources[address].attributes
        traces = [key for key, value in usual.items() if bool(value) != bool(instance.attributes.get(key))]
        return f"no {', '.join(sorted(skipped))}; see {', '.join(traces)}" if skipped and traces else ""

    def _lost_values(self, address: str, instance: Instance) -> str:
        plan = self._run.plan
        for key, value in self._control.resources[address].attributes.items():
            is_missing = value and not instance.attributes.get(key) and key not in plan.drift.get(address, ())
            if is_missing and isinstance(value, str) and not self._control.can_read(value):
                return f"{key} is lost: only the create could tell it"
        return ""


def beyond(found: dict[str, frozenset[str]], usual: dict[str, frozenset[str]], address: str) -> str:
    return ", ".join(sorted(found.get(address, frozenset()) - usual.get(address, frozenset())))
