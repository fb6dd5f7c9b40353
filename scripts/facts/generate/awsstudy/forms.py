"""Takes an id apart into the arguments, the fields of the answer and the fixed text that it is made of."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from .markers import ACCOUNT, markers_in

# What is left of an id must be words and punctuation: a digit betrays a hash, a time or a random part.
FIXED = re.compile(r"(?:[A-Za-z_:/|,.#@ -]|(?<=[sv])[23]|(?<=ec)2|(?<=route)53)*")
RANDOM = re.compile(r"[A-Za-z]{24}")


@dataclass(frozen=True)
class Part:
    kind: Literal["text", "argument", "answer", "account"]
    # The text itself, or a dotted path.
    name: str
    value: str = ""


@dataclass(frozen=True)
class Form:
    parts: tuple[Part, ...]

    def of(self, kind: str) -> list[Part]:
        return [part for part in self.parts if part.kind == kind]

    @property
    def arguments(self) -> list[str]:
        return list(dict.fromkeys(part.name for part in self.of("argument")))

    def template(self, own: str = "", answer: str | None = None) -> str:
        """`own` goes before each argument's path, and `answer` takes the place of a field of the answer."""
        texts = {"text": "{0}", "argument": f"{{{{{own}{{0}}}}}}", "answer": "{{answer.{0}}}", "account": "{{{0}}}"}
        return "".join(
            answer if answer and it.kind == "answer" else texts[it.kind].format(it.name) for it in self.parts
        )


def scalars(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """The strings and numbers of an object and of its blocks. One of a list or map of them is not the whole."""
    for name, item in value.items():
        if isinstance(item, list) and item and isinstance(item[0], dict):
            yield from scalars(item[0], (*path, name, "0"))
        elif isinstance(item, str | int) and item != "":
            yield ".".join((*path, name)), str(item).lower() if isinstance(item, bool) else str(item)


def first_write(created: dict[str, Any]) -> dict[str, Any]:
    calls: list[dict[str, Any]] = created["calls"]
    return next(call for call in calls if call["writes"])


def answer_parts(fields: list[tuple[list[str], str]]) -> list[Part]:
    """The fields with markers, outermost first, each by the shortest path that cannot mean another value."""
    parts = []
    for path, value in sorted(fields, key=lambda field: len(field[0])):
        rivals = [other for other, it in fields if other[-1].lower() == path[-1].lower() and it != value]
        if markers_in(value):
            parts.append(Part("answer", ".".join(path if rivals else path[-1:]), value))
    return parts


def split(text: str, known: list[Part]) -> Form | None:
    """The text as a row of known parts and fixed text. Of parts with one value, the first is used."""
    by_value = {part.value: part for part in reversed(known)}
    choices = "|".join(map(re.escape, sorted(by_value, key=len, reverse=True)))
    pieces = re.split(f"(?<![A-Za-z0-9])({choices})(?![A-Za-z0-9])", text)
    fixed = pieces[::2]
    if not all(FIXED.fullmatch(it) and not RANDOM.search(it) for it in fixed):
        return None
    return Form(tuple(by_value[it] if at % 2 else Part("text", it) for at, it in enumerate(pieces) if it))


def form_of(created: dict[str, Any], unset: frozenset[str] = frozenset()) -> Form | None:
    """The form of a created object's id, without the answer if that can be. `unset` arguments are not used."""
    object_id = (created.get("state") or {}).get("id")
    if not isinstance(object_id, str) or not object_id:
        return None
    values = dict(scalars(created["planned"])) | dict(scalars(created["config"]))
    known = [Part("account", "account_id", ACCOUNT)]
    known += [Part("argument", path, value) for path, value in values.items() if path not in unset and path != "id"]
    return split(object_id, known) or split(object_id, known + answer_parts(first_write(created).get("answer", [])))
