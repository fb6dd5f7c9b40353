"""The two comparisons. Each gives its differences, and a few words on what agreed."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import normal
from harness.compare import MOST_LINES, changed_lines

from lab import state

from . import tree
from .cloud import ENDPOINT, empty_cloud
from .engines import OVERRIDE_NOTICE, Side

Verdict = tuple[list[str], str]

UNSHARED = {OVERRIDE_NOTICE, "Deprecated value used"}


@dataclass(frozen=True)
class Checks:
    firma: Side
    terraform: Side
    work: Path

    def remembered(self, name: str, ask: Callable[[], Any]) -> Any:
        file = self.work / "answers" / f"{name}.json"
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(ask()))
        return json.loads(file.read_text())

    def validate(self, name: str) -> Verdict:
        folder = self.work / "tree" / name
        wanted = self.remembered(f"{name}/validate", lambda: self.terraform.validate(folder))
        said = f"{len(wanted.get('diagnostics', []))} diagnostics"
        verdict = f"valid, {said}" if wanted["valid"] else f"invalid: {wanted}"
        return differences("validate", wanted, self.firma.validate(folder)), verdict

    def example(self, name: str) -> Verdict:
        """Each engine plans and applies in a cloud of its own. Then both plan on firma's state, in firma's cloud."""
        folder = self.work / "tree" / name
        tree.point_at(ENDPOINT, folder)
        self.terraform.install(folder)
        wanted = self.remembered(f"{name}/example", lambda: self.under_terraform(folder))
        with empty_cloud():
            self.firma.install(folder)
            found = self.firma.plan(folder)
            (folder / "firma-plan.json").write_text(json.dumps(found))
            problems = plan_differences("plan", wanted["plan"], found)
            if wanted["errors"]:
                return problems, f"planned; Terraform cannot apply it: {wanted['errors'][0][:200]}"
            self.firma.at(folder).output("apply", "saved.plan")
            problems += differences("objects", wanted["objects"], objects(folder))
            second = self.terraform.plan(folder), self.firma.plan(folder)
            (folder / "second-plans.json").write_text(json.dumps(second))
            problems += plan_differences("second plan", *second)
        return problems, f"planned, and applied to {len(wanted['objects'])} objects"

    def under_terraform(self, folder: Path) -> Any:
        with empty_cloud():
            plan = self.terraform.plan(folder)
            applied = self.terraform.at(folder).run("apply", "saved.plan")
        errors = [] if applied.returncode == 0 else normal.errors(applied.stderr) or [applied.stderr]
        answer = {"plan": plan, "errors": errors, "objects": objects(folder)}
        for file in folder.glob(f"{state.FILE}*"):
            file.unlink()
        return answer


def objects(folder: Path) -> dict[str, list[str]]:
    """The instances in the state, each with its dependencies."""
    found = {}
    for resource in json.loads(state.text(folder))["resources"]:
        for instance in resource["instances"]:
            parts = [resource.get("module"), resource["mode"], resource["type"], resource["name"]]
            found[" ".join(map(str, [*parts, instance.get("index_key")]))] = instance.get("dependencies", [])
    return found


def plan_differences(label: str, wanted: dict[str, str], found: dict[str, str]) -> list[str]:
    documents = [normal.plan(normal.parse(it["json"]), destroys=False) for it in (wanted, found)]
    texts = [normal.plan_text(without_notice(it["text"]), destroys=False).splitlines() for it in (wanted, found)]
    warnings = [[name for name in normal.warnings(it["text"]) if name not in UNSHARED] for it in (wanted, found)]
    return [
        *differences(label, *documents),
        *differences(f"{label} text", *texts),
        *differences(f"{label} warnings", *warnings),
    ]


def without_notice(text: str) -> str:
    return re.sub(rf"Warning: {OVERRIDE_NOTICE}.*?releases\.\n", "", text, flags=re.DOTALL)


def differences(label: str, wanted: Any, found: Any) -> list[str]:
    expected, actual = ("\n".join(normal.lines(it)) for it in (wanted, found))
    return [] if expected == actual else ["\n    ".join([label, *changed_lines(expected, actual)[:MOST_LINES]])]
