"""Narrows a comparison with OpenTofu to what it and Terraform write alike, since firma's output follows Terraform."""

import json
from typing import Any

from .case import Stage
from .side import Record, Side

PLAN_PARTS = ("resource_changes", "output_changes")
# What only one of OpenTofu and Terraform writes.
ONE_SIDED = {"@module", "identity_schema_version", "action_invocation", "forget", "actions_invoked"}


class BesideTofu(Side):
    """Either side of a case whose peer is OpenTofu."""

    def play(self, stage: Stage, number: int) -> Record:
        record = super().play(stage, number)
        record.aspects.pop("plan text", None)
        if plan := record.aspects.get("plan"):
            record.aspects["plan"] = {part: plan.get(part) for part in PLAN_PARTS}
        return record

    def look(self, stage: Stage) -> dict[str, Any]:
        return {"output": super().look(stage)["output"]}

    def masked(self, value: Any) -> str:
        shared = json.loads(json.dumps(value), object_hook=without_one_sided)
        return super().masked(shared).replace("registry.opentofu.org", "registry.terraform.io")


def without_one_sided(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key not in ONE_SIDED}
