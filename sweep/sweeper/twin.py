"""The fault `twin`: Terraform has made the whole corpus from another state, and our creates get no answer."""

import json
from functools import partial
from pathlib import Path

from .bench import Bench
from .control import Control
from .evidence import REFERENCE
from .play import LOSSES, Round, lose_answers
from .twin_verdict import TwinJudge
from .verdict import Verdict
from .workspace import WIDE, Run, targets


def twin_rounds(bench: Bench, control: Control, engine: str) -> list[Round]:
    return [
        partial(play_twin, bench, control, engine, level, victims, loss)
        for level, victims in enumerate(control.levels())
        for loss in LOSSES
        if not LOSSES[loss].is_of_next_call
    ]


def play_twin(
    bench: Bench, control: Control, engine: str, level: int, victims: frozenset[str], loss: str
) -> list[Verdict]:
    """A twin has the same parents, so those are in both states. The second apply meets what the first left open."""
    workspace, theirs = bench.empty(engine).workspace, bench.applied(REFERENCE)
    with bench.fork(theirs, f"twin-{loss}-{level}", workspace) as scene:
        if given := control.dependencies(victims):
            copy_state(theirs.workspace.state_file, scene.workspace.state_file, given)
        _, spared = lose_answers(scene, control, victims, LOSSES[loss])
        evidence = scene.evidence(scene.workspace.apply("apply", WIDE, *targets(victims)))
    judge = TwinJudge(control, theirs.evidence(Run(0, "")), evidence, victims | given)
    return [judge.verdict(address, loss, is_spared=address in spared) for address in victims]


def copy_state(source: Path, target: Path, addresses: frozenset[str]) -> None:
    state = json.loads(source.read_text())
    state["resources"] = [
        it
        for it in state["resources"]
        if it["mode"] == "managed" and f"{it['module']}.{it['type']}.{it['name']}" in addresses
    ]
    target.write_text(json.dumps(state))
