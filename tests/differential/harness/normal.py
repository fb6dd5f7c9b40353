"""Brings what an engine wrote into a form that can be compared.

Whatever is dropped here is free to differ, and docs/compatibility.md says why.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

PROGRESS = re.compile(
    r".*: ((Refreshing state|Reading|Opening|Closing|Configuration unknown, deferring|Preparing import|Still \w+)\.\.\."
    r"|(Read|Opening|Closing) complete after|Import(ing from| prepared)).*\n"
)
# What an engine says only when it is slow, as on a busy machine.
SLOW_LOCK = re.compile(r"^(Acquiring|Releasing) state lock\..*\n", re.MULTILINE)
SLOW_EVENTS = {"apply_progress", "state_lock_acquire", "state_lock_release"}
# Explanations that each engine words for itself.
PROSE = re.compile(
    r"^(Terraform has compared|firma compared|Either you have not|None has been created|You can apply this plan"
    r"|Applying this plan saves|Terraform detected the|These objects are no longer|Unless you have"
    r"|The plan below|Terraform has checked|This is a refresh-only)(.+\n)+",
    re.MULTILINE,
)
CLOSING = re.compile(r"^(Warning: |Note: The generated|─+\n\n(Saved the plan|Note: ))", re.MULTILINE)
WARNING = re.compile(r"^Warning: (.*)", re.MULTILINE)
ERROR = re.compile(r"^Error: (.*)\n(?:\n(?:  with .*\n)?  on (.*?) line (\d+))?", re.MULTILINE)
INIT_PREAMBLE = "Terraform encountered problems during initialisation"
PLACED_BY_FIRMA_ALONE = {
    "Configuration for import target does not exist",
    "Cyclic dependency in move statements",
    "Invalid remote-exec provisioner configuration",
    "Must provide one of 'source' or 'content'",
    "Provider configuration not present",
    "Provider instance not present",
    "Resource already managed by Terraform",
    "Unable to Move Resource State",
    "Unreadable module directory",
    "Unsupported source provider for move operation",
}
# Advice that only one of the engines gives.
ADVICE = {
    "A destroy does not heed removed blocks",
    "A new trigger replaces nothing",
    "A removed block does not say whether to destroy",
    "A tainted object reads back whole",
    "An address names nothing",
    "Config generation is experimental",
    "Redundant empty provider block",
    "Reference to undefined provider",
    "This trigger never fires",
}


def parse(text: str) -> Any:
    """Keeps every digit of a number."""
    return json.loads(text, parse_float=lambda digits: f"number {digits}", object_hook=as_of_peer)


def as_of_peer(entry: dict[str, Any]) -> dict[str, Any]:
    """firma has a later language level than the peer, which has no `on_failure` for actions."""
    if "format_version" in entry:
        entry.pop("terraform_version", None)
    if entry.get("on_failure") == "ActionOnFailureHalt":
        del entry["on_failure"]
    return in_order(entry)


def in_order(entry: dict[str, Any]) -> dict[str, Any]:
    """Terraform lists the children of a module as chance has it."""
    entry.get("child_modules", []).sort(key=lambda child: child["address"])
    return entry


def events(stream: str) -> list[Any]:
    return [parse(line) for line in stream.splitlines()]


def plan_text(text: str, destroys: bool) -> str:
    body = PROSE.sub("", CLOSING.split(PROGRESS.sub("", SLOW_LOCK.sub("", text)))[0])
    return (body.partition("Changes to Outputs:")[0] if destroys else body).strip()


def plan_progress(text: str) -> list[str]:
    lines = (match[0].strip() for match in PROGRESS.finditer(text) if "Still" not in match[0])
    return sorted({re.sub(r" after \w+", "", line) for line in lines})


def warnings(text: str) -> list[str]:
    return sorted(set(WARNING.findall(text)) - ADVICE)


def errors(text: str) -> list[str]:
    found = (match for match in ERROR.findall(text) if not match[0].startswith(INIT_PREAMBLE))
    return sorted({placed(summary, file, line) for summary, file, line in found})


def placed(summary: str, file: str | None, line: object) -> str:
    if summary.startswith("Cycle: "):
        return "Cycle"
    return f"{summary} at {file}:{line}" if file and summary not in PLACED_BY_FIRMA_ALONE else summary


def stream_diagnostics(stream: list[Any], told: list[str]) -> list[str]:
    """Leaves out the warnings that were `told` with the plan."""

    def line(entry: Any) -> str:
        where = entry.get("range", {})
        return f"{entry['severity']}: " + placed(
            entry["summary"], where.get("filename"), where.get("start", {}).get("line")
        )

    entries = (event["diagnostic"] for event in stream if event["type"] == "diagnostic")
    return sorted({line(entry) for entry in entries if entry["summary"] not in {*told, *ADVICE}})


def stream_events(stream: list[Any]) -> dict[str, list[Any]]:
    """The events by their messages, since their order is partly left to chance."""
    found: dict[str, list[Any]] = {}
    for event in stream:
        if event["type"] in {"version", "diagnostic", "convergence_summary", *SLOW_EVENTS}:
            continue
        del event["@timestamp"]
        event["@message"] = re.sub(r" after \w+", "", event["@message"])
        details = event.get("hook") or event.get("change") or {}
        details.pop("elapsed_seconds", None)
        details.pop("deposed", None)
        found.setdefault(event["@message"], []).append(event)
    return {message: sorted(same, key=lambda it: json.dumps(it, sort_keys=True)) for message, same in found.items()}


def writes(stream: list[Any]) -> list[str]:
    hooks = (event["hook"] for event in stream if event["type"] == "apply_start")
    return [f"{hook['action']} {hook['resource']['addr']}" for hook in hooks]


def modules(module: Any) -> Iterator[Any]:
    yield module
    for child in module.get("child_modules", []):
        yield from modules(child)


def drop_from_resources(root: Any, name: str) -> None:
    for module in modules(root):
        for resource in module.get("resources", []):
            resource.pop(name, None)


def drop_resources(module: Any, addresses: set[str]) -> None:
    """Also drops the modules that are left empty."""
    for child in module.get("child_modules", []):
        drop_resources(child, addresses)
    module["resources"] = [it for it in module.get("resources", []) if it["address"] not in addresses]
    module["child_modules"] = [it for it in module.get("child_modules", []) if it.keys() != {"address"}]
    for name in ("resources", "child_modules"):
        if not module[name]:
            del module[name]


def plan(document: Any, destroys: bool) -> Any:
    del document["timestamp"]
    # The invocations for one resource are in order, and the resources as chance has it.
    document.get("action_invocations", []).sort(
        key=lambda it: it.get("lifecycle_action_trigger", {}).get("triggering_resource_address", it["address"])
    )
    document.get("relevant_attributes", []).sort(key=json.dumps)
    prior = document.pop("prior_state", {}).get("values", {})
    drop_from_resources(prior.setdefault("root_module", {}), "depends_on")
    changes = document.get("resource_changes", [])
    remarked = {it["address"] for it in changes if len(it["change"]["actions"]) > 1 or it["mode"] == "data"}
    for module in modules(document["planned_values"]["root_module"]):
        for resource in module.get("resources", []):
            if resource["address"] in remarked:
                del resource["sensitive_values"]
    # Until 1.15.5, Terraform lists what it forgets among the planned values.
    forgotten = {it["address"] for it in changes if it["change"]["actions"] == ["forget"] and "deposed" not in it}
    drop_resources(document["planned_values"]["root_module"], forgotten)
    if destroys:
        document.pop("output_changes", None)
        document.pop("relevant_attributes", None)
        return document
    return {**document, "prior_state": prior}


def lines(value: Any, path: str = "") -> Iterator[str]:
    """One line for each leaf, with its path. The order of a list of texts shows in the order of the lines."""
    if isinstance(value, dict) and value:
        for key in sorted(value):
            yield from lines(value[key], f"{path}.{key}")
    elif isinstance(value, list) and value:
        for index, item in enumerate(value):
            label = "" if isinstance(item, str) else index
            yield from lines(item, f"{path}[{label}]")
    else:
        yield f"{path} = {json.dumps(value, ensure_ascii=False)}"


def state(document: Any) -> Any:
    for resource in document.get("resources", []):
        flags = [instance.pop("create_before_destroy", False) for instance in resource["instances"]]
        resource["create_before_destroy"] = any(flags)
        for instance in resource["instances"]:
            instance.get("sensitive_attributes", []).sort(key=json.dumps)
    resources = [resource for resource in document.get("resources", []) if resource["instances"]]
    # Terraform lists these as chance has it.
    checks = sorted(document.get("check_results") or [], key=lambda check: check["config_addr"])
    for check in checks:
        (check["objects"] or []).sort(key=lambda it: it["object_addr"])
    return {"resources": resources, "outputs": document.get("outputs", {}), "checks": checks}
