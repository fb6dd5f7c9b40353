"""The experiments on one type: a create, a read that misses, and the data sources that might find the object."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .answers import World
from .arguments import Arguments
from .bench import Bench, Observation
from .fake import Reads, Session
from .forms import first_write, form_of
from .markers import Markers, markers_in
from .plugin import Plugin, Reply, packed
from .schema import Block, root_of

PLACEHOLDER = "zq99999z"


@dataclass
class Creation:
    """A create of the least or of `everything`, in which the reads after the first write fare as `reads` says."""

    bench: Bench
    everything: bool
    reads: Reads
    seconds: float
    # Whether an argument with a fixed set of values gets one of them from the start.
    choices: bool = False

    def __call__(self, plugin: Plugin, name: str, seen: Observation) -> None:
        markers = Markers()
        arguments = Arguments(self.bench.schemas.resource(name), markers, self.everything)
        if self.reads == "refused":
            arguments.hurry()
        choices = self.choices
        before: Reads = "answered"
        for _ in range(8):
            for _ in range(4):
                problems = plugin.call("ValidateResourceTypeConfig", {1: name, 2: packed(arguments.values)}).problems
                if not arguments.mend(problems, choices):
                    break
            session = Session(World(markers), before, self.reads)
            seen.update(config=arguments.values, calls=session.calls, before=before)
            create(plugin, name, self.bench.enrol(session), seen, self.seconds)
            if session.world.nouns:
                seen.update(known=session.world.known, nouns=session.world.nouns)
                return
            if arguments.complete(seen["errors"]):
                continue
            if not choices:
                choices = True
            elif before == "answered" and session.calls:
                # Some creates first check that a parent exists, and others that the object does not.
                before = "missed"
            else:
                return


def create(plugin: Plugin, name: str, meta: bytes | None, seen: Observation, seconds: float) -> None:
    config, null = packed(seen["config"]), packed(None)
    reply = plugin.call("PlanResourceChange", {1: name, 2: null, 3: config, 4: config, 6: meta})
    if reply.value and not reply.problems:
        seen["planned"] = reply.value
        fields = {1: name, 2: null, 3: reply.raw, 4: config, 5: reply.private, 6: meta, 7: reply.identity}
        reply = plugin.call("ApplyResourceChange", dict(fields), seconds)
        seen["state"] = reply.value
    seen.update(outcome(reply))


@dataclass
class Replay:
    """The same create in an older release, to see whether it makes the same id."""

    bench: Bench
    created: dict[str, Observation]

    def __call__(self, plugin: Plugin, name: str, seen: Observation) -> None:
        created = self.created[name]
        service = first_write(created)["operation"].partition(":")[0]
        session = Session(World(Markers(start=50000)), created["before"], "refused", service=service)
        seen["config"] = fitted(created["config"], self.bench.schemas.resource(name))
        with self.bench.alone(session):
            create(plugin, name, None, seen, 2)


def fitted(values: dict[str, Any], schema: Block) -> dict[str, Any]:
    """As much of a configuration as another schema takes."""
    kept = {name: value for name, value in values.items() if schema.takes(name)}
    for name, nested in schema.blocks.items():
        if isinstance(values.get(name), list) and not nested.single:
            kept[name] = [fitted(it, nested.block) for it in values[name] if isinstance(it, dict)]
    return schema.filled(kept)


def outcome(reply: Reply) -> Observation:
    return {"late": reply.late, "errors": [problem.text[:600] for problem in reply.problems[:3]]}


@dataclass
class Look:
    """Reads of the planned object in an empty cloud: by the id that the create gave it, and by a placeholder."""

    bench: Bench
    created: dict[str, Observation]

    def __call__(self, plugin: Plugin, name: str, seen: Observation) -> None:
        created = self.created[name]
        planned, true_id = created["planned"], (created.get("state") or {}).get("id")
        for title, tried in ("id", true_id), ("placeholder", PLACEHOLDER):
            if tried and (title == "id" or not form_of(created)):
                session = Session(World(Markers()), "missed", "missed")
                state = planned | {"id": tried} if "id" in planned else planned
                started = time.monotonic()
                reply = plugin.call("ReadResource", {1: name, 2: packed(state), 4: self.bench.enrol(session)}, 20)
                seconds = round(time.monotonic() - started, 1)
                seen[title] = outcome(reply) | {"calls": session.calls, "found": bool(reply.value), "seconds": seconds}


def relatives(bench: Bench, name: str) -> Iterator[str]:
    """The data sources that are named after a type, those for many objects first."""
    names = [f"{name}s", f"{name}es", f"{name[:-1]}ies", f"{name}_ids", name]
    return (it for it in names if it in bench.schemas.data_sources)


def shared_arguments(source: Block, created: Observation) -> dict[str, str] | None:
    """The resource's argument for each that a data source is given, or None if it needs one that is not there."""
    write = next(call for call in created["calls"] if call["writes"])
    sent = {name for name, it in created["config"].items() if isinstance(it, str) and markers_in(it)}
    sent = {name for name in sent if markers_in(created["config"][name]) <= markers_in(write["pairs"])}
    shared = {name: name for name in sent if source.takes(name) and source.attributes[name].type == "string"}
    for name, attribute in source.attributes.items():
        if attribute.required and name not in shared:
            alike = [it for it in sent - set(shared) if it.endswith(f"_{name}") or name.endswith(f"_{it}")]
            if len(alike) != 1 or attribute.type != "string":
                return None
            shared[name] = alike[0]
    return None if any(block.required for block in source.blocks.values()) else shared


def holding(created: Observation, case: str) -> Session:
    """A cloud that has seen the create."""
    world = World(Markers(start=50000))
    world.known, world.nouns, world.pending = created["known"], created["nouns"], case == "pending"
    world.copies = 2 if case == "twins" else 1
    reads: Reads = "missed" if case == "absent" else "answered"
    return Session(world, after=reads, paged=world.pending, first_only=case == "unreadable")


@dataclass
class Listing:
    """The provider's own list of a type, also where the object is listed and yet cannot be read."""

    bench: Bench
    created: dict[str, Observation]

    def __call__(self, plugin: Plugin, name: str, seen: Observation) -> None:
        created, schema = self.created[name], root_of(self.bench.schemas.list_resources[name])
        config = schema.filled({key: created["planned"].get(key) for key in schema.attributes})
        if all(config[key] for key, it in schema.attributes.items() if it.required):
            for case in "pending", "unreadable":
                with self.bench.alone(holding(created, case)) as session:
                    reply = plugin.list_resource(name, config)
                seen[case] = outcome(reply) | {"calls": session.calls, "state": reply.value}


@dataclass
class Search:
    """Each related data source, where the object is at rest, pending on a second page, absent, and there twice."""

    bench: Bench
    created: dict[str, Observation]

    def __call__(self, plugin: Plugin, name: str, seen: Observation) -> None:
        created = self.created[name]
        for source in relatives(self.bench, name):
            schema = self.bench.schemas.data_source(source)
            shared = shared_arguments(schema, created)
            if shared is None:
                continue
            config = schema.filled({key: created["config"][it] for key, it in shared.items()})
            results: dict[str, Any] = {"arguments": shared}
            for case in "settled", "pending", "absent", "twins":
                with self.bench.alone(holding(created, case)) as session:
                    reply = plugin.call("ReadDataSource", {1: source, 2: packed(config)}, 5)
                results[case] = outcome(reply) | {"calls": session.calls, "state": reply.value}
                if not results["settled"]["state"]:
                    break
            seen[source] = results
