"""Holds the recipes' `repeat` facts to what a second create really does."""

import tomllib
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from sweeper.evidence import errors
from sweeper.verdict import Kind, Verdict
from sweeper.workspace import WIDE, Json, Write

from .play import Stage

RECIPES = Path(__file__).resolve().parents[2] / "recipes"


def holds(condition: str, value: Any) -> bool:
    path, _, wanted = condition.partition("=")
    for step in path.split("."):
        value = value and (value[int(step)] if step.isdigit() else value.get(step))
    return str(value).lower() == wanted.lower() if wanted else bool(value)


def promised(provider: str, planned: Json) -> str:
    """What the recipes say of repeating this planned create."""
    for entry in tomllib.loads((RECIPES / f"{provider}.toml").read_text()).get("create", []):
        applies = "repeat" in entry and any(fnmatch(planned["type"], it) for it in entry["types"])
        if applies and all(holds(it, planned["change"]["after"]) for it in entry.get("key", [])):
            return str(entry["repeat"])
    return "never"


def create_twice(stage: Stage) -> list[Verdict]:
    """The second apply starts from the state as it was before the first."""
    workspace = stage.workspace
    given = workspace.state_file.read_bytes()
    stage.ask_for(Write.CREATE)
    workspace.run("plan", ["plan", "-json", "-out=first.tfplan"])
    changes = workspace.run("show", ["show", "-json", "first.tfplan"]).events[0]["resource_changes"]
    facts = {it["address"]: promised(stage.server.provider, it) for it in changes}
    stage.prepare("first")
    once = stage.holdings()
    workspace.state_file.write_bytes(given)
    refusals = errors(workspace.apply("second", WIDE).events)

    def verdict(address: str, *, is_same: bool) -> Verdict:
        fact, refusal = facts[address], refusals.get(address, "")
        seen = "makes another object" if not is_same else f"fails: {refusal}" if refusal else "succeeds"
        if fact == "never":
            return Verdict(address, Kind.LEFT_OUT, f"no fact; a second create {seen}")
        kind = Kind.DUPLICATE if not is_same else Kind.NOT_MADE if refusal and fact == "overwrites" else Kind.RIGHT
        return Verdict(address, kind, f"{fact}; a second create {seen}")

    return [verdict(address, is_same=held.keys() == once[address].keys()) for address, held in stage.holdings().items()]
