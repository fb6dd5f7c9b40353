"""What a run leaves behind: the cloud's ledger, the state, and what a calm plan makes of that state."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from lab.state import instances

from .call import Exchange, words
from .workspace import Json, RigError, Workspace

REFERENCE = "terraform"
"""It makes the control run and every calm plan, so that no engine judges itself."""
WHOLE_OBJECT = "the whole object"
"""What differs when an object comes or goes."""


@dataclass(frozen=True)
class Instance:
    type: str
    attributes: Json
    tainted: bool
    deposed: bool
    dependencies: frozenset[str]

    @property
    def names(self) -> frozenset[str]:
        """Its id and ARN, and their longer parts."""
        whole = {name for key in ("id", "arn") if (name := self.attributes.get(key))}
        return frozenset(whole | {part for name in whole for part in re.split(r"[/:,|_]", name) if len(part) > 5})


@dataclass(frozen=True)
class Plan:
    changes: dict[str, frozenset[str]] = field(default_factory=dict)
    """By address, the attributes that would change."""
    drift: dict[str, frozenset[str]] = field(default_factory=dict)
    """By address, the attributes that the refresh corrects."""
    errors: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Evidence:
    ledger: list[Exchange]
    events: list[Json]
    state: dict[str, Instance]
    plan: Plan = field(default_factory=Plan)
    status: int = 0
    """With which the apply exited."""


def read_state(folder: Path) -> dict[str, Instance]:
    stored = list(instances(folder))
    deposed = {address for address, it in stored if "deposed" in it}
    return {
        address: Instance(
            type=address.split(".")[-2],
            attributes=it["attributes"],
            tainted=it.get("status") == "tainted",
            deposed=address in deposed,
            dependencies=frozenset(it.get("dependencies", [])),
        )
        for address, it in stored
        if "deposed" not in it
    }


def calm_plan(judge: Workspace, *options: str) -> Plan:
    events = judge.run("plan", ["plan", "-json", "-out=calm.tfplan", *options]).events
    shown = judge.run("show", ["show", "-json", "calm.tfplan"]).events
    if not shown:
        raise RigError(f"{REFERENCE} made no plan: {errors(events)}")
    return Plan(
        changes=differences(shown[0].get("resource_changes", [])),
        drift=differences(shown[0].get("resource_drift", [])),
        errors=errors(events),
    )


def differences(changes: list[Json]) -> dict[str, frozenset[str]]:
    """An empty value counts as no value."""
    found = {}
    for entry in changes:
        before, after = entry["change"]["before"], entry["change"]["after"]
        if before is None or after is None:
            found[entry["address"]] = frozenset([WHOLE_OBJECT])
        else:
            found[entry["address"]] = frozenset(key for key in after if (before.get(key) or 0) != (after[key] or 0))
    return found


def hooks(events: list[Json], kind: str) -> dict[str, Json]:
    """By address, its event of that kind."""
    return {it["hook"]["resource"]["addr"]: it for it in events if it.get("type") == kind}


def completed(events: list[Json]) -> frozenset[str]:
    """The addresses whose write the engine has reported as done."""
    return frozenset(hooks(events, "apply_complete"))


def errors(events: list[Json]) -> dict[str, str]:
    """By address, the text of its errors. Terraform names some addresses only in the text, and none of a delete."""
    found: dict[str, list[str]] = defaultdict(list)
    for diagnostic in (event["diagnostic"] for event in events if event.get("type") == "diagnostic"):
        if diagnostic["severity"] == "error":
            text = " ".join(f"{diagnostic['summary']}: {diagnostic['detail']}".split())
            named = re.search(r"module\.[\w-]+\.\w+\.[\w-]+", text)
            found[diagnostic.get("address") or (named[0] if named else "")].append(text)
    if nameless := found.get(""):
        starts = hooks(events, "apply_start")
        for address in hooks(events, "apply_errored").keys() - found.keys():
            own_words = words(starts[address]["hook"].get("id_value", "")) if address in starts else frozenset()
            found[address].append(max(nameless, key=lambda text: len(own_words & words(text))))
        claimed = {text for address, texts in found.items() if address for text in texts}
        found[""] = [text for text in nameless if text not in claimed]
    return {address: " ".join(texts) for address, texts in found.items() if texts}
