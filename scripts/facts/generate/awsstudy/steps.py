"""From a study to the arguments that a create sends only after its first write."""

from collections.abc import Iterator
from typing import Any

from . import catalog
from .bench import Observation
from .catalog import plain
from .forms import first_write
from .markers import markers_in
from .schema import Block
from .study import Study

CHANGES = {"associate", "attach", "enable", "modify", "put", "set", "update"}


def stem(name: str) -> str:
    return plain(name).removeprefix("enable").removesuffix("enabled").removesuffix("s")


def carries(calls: list[Observation], name: str, value: Any) -> bool:
    """A switch has no marker, so it is known by a field of much the same name."""
    pairs = [pair for call in calls for pair in call["pairs"]]
    if marks := markers_in(value):
        return bool(marks & markers_in(pairs))
    texts = [text for pair in pairs for text in pair] + [call["operation"].partition(":")[2] for call in calls]
    return any(stem(name) in plain(text) for text in texts)


def field_names(shape: Any, depth: int) -> Iterator[str]:
    if shape is not None and shape.type_name == "list":
        yield from field_names(shape.member, depth)
    elif shape is not None and shape.type_name == "structure" and depth:
        for name, member in shape.members.items():
            yield stem(name)
            yield from field_names(member, depth - 1)


def left_to_other_operations(operation: str, names: list[str]) -> set[str]:
    """The arguments for which the first write has no field, and an operation that changes the object has one.

    This finds the steps that lie behind a wait which the fake could not satisfy.
    """
    model = catalog.operation(operation)
    own, nouns = set(field_names(model.input_shape, 3)), tuple(catalog.nouns(model.name)[:1])
    others: set[str] = set()
    for name in model.service_model.operation_names:
        subject = "".join(catalog.words(name)[1:])
        if catalog.verb(name) in CHANGES and subject.startswith(nouns):
            others.update(field_names(model.service_model.operation_model(name).input_shape, 1))
            others.add(stem(subject.removeprefix(nouns[0])))
    lacking = [name for name in names if not any(stem(name) in it or (len(it) > 5 and it in stem(name)) for it in own)]
    return {name for name in lacking if stem(name) in others}


def later_arguments(study: Study, schema: Block) -> list[str]:
    trials = [created for created in (study.least, study.most, study.steps) if created]
    optional = [name for name, it in schema.attributes.items() if it.optional and name not in ("id", "region")]
    early, late = set(), left_to_other_operations(first_write(trials[0])["operation"], [*optional, *schema.blocks])
    for created in trials:
        writes = [call for call in created["calls"] if call["writes"]]
        for name, value in created["config"].items():
            if value and name != "timeouts":
                if carries(writes[:1], name, value):
                    early.add(name)
                elif carries(writes[1:], name, value):
                    late.add(name)
    late -= early
    return sorted(late | {"tags_all"} if "tags" in late and "tags_all" in schema.attributes else late)
