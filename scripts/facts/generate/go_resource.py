"""A resource type of a provider written in Go: its functions, its arguments, and the order of its writes."""

import re
from dataclasses import dataclass
from typing import Any

from .go_source import Function, Package, with_callees
from .go_strings import model_fields

READS_ARGUMENT = re.compile(r'\.(?:Get|GetOk|GetOkExists|HasChange)\("(\w+)')
# The provider's configuration has a value for these where the resource has none.
DEFAULTED = ("project", "region", "zone")
LIFECYCLE = r"^resource\w+(Read|Update|Delete)$"


@dataclass(frozen=True)
class Resource:
    name: str
    block: dict[str, Any]
    """As `terraform providers schema -json` has it."""
    create: Function
    read: Function | None
    update: Function | None

    def attribute(self, path: str) -> dict[str, Any]:
        *parents, last = (step for step in path.split(".") if not step.isdigit())
        block = self.block
        for parent in parents:
            block = block.get("block_types", {}).get(parent, {}).get("block", {})
        return dict(block.get("attributes", {}).get(last, {}))

    def can_name(self, path: str) -> bool:
        """Whether this is an argument that may stand in an id."""
        found = self.attribute(path)
        is_argument = path != "id" and (found.get("required") or found.get("optional"))
        return bool(is_argument) and found["type"] in ("string", "number") and not found.get("sensitive")

    def key(self, naming: list[str]) -> list[str]:
        """Those of the arguments that name the object for which the provider has no value of its own."""
        return [path for path in naming if path not in DEFAULTED or self.attribute(path).get("required")]

    def later_arguments(self, write: re.Pattern[str]) -> list[str]:
        """The arguments that the create first reads between its first and its last write, and an update can set."""
        text, home = self.create.text, self.create.package
        writes = list(write.finditer(text))
        if not writes or not self.update or self.update == self.create:
            return []
        first = writes[0].start()
        line = text[text.rfind("\n", 0, first) + 1 : first]
        # A write in a branch may be an alternative to the next one.
        if line.startswith("\t" * (4 if "sdk.ResourceFunc" in text else 2)):
            return []
        first = text.find("\n", first)
        updatable = mentioned(self.update, self.update.text)
        later = mentioned(self.create, text[first : text.find("\n", writes[-1].end())])
        if any(home.functions.get(name) == self.update for name in re.findall(r"(\w+)\(d, meta\)", text[first:])):
            later = updatable
        fields = model_fields(self.create)
        if any(re.search(rf"(?<!Decode)[(,] ?&?{it.split('.')[0]}[,)]", text[:first]) for it in fields):
            return []
        names = (later & updatable) - mentioned(self.create, text[:first])
        return sorted(it for it in names if it in self.block.get("block_types", {}) or self.is_settable(it))

    def is_settable(self, name: str) -> bool:
        return bool(self.attribute(name).get("optional") or self.attribute(name).get("required"))


def mentioned(function: Function, part: str) -> set[str]:
    """The top-level arguments that a part of the function reads."""
    fields = {argument for name, argument in model_fields(function).items() if re.search(rf"\b{name}\b", part)}
    return fields | set(READS_ARGUMENT.findall(with_callees(part, function.package, skip=LIFECYCLE)))


def from_sdk(name: str, block: dict[str, Any], home: Package, constructor: str) -> Resource | None:
    """The type that the function `constructor` defines for the plugin SDK."""
    definition = home.functions[constructor].text if constructor in home.functions else ""

    def step(verb: str) -> Function | None:
        found = re.search(rf"^\t\t{verb}(?:Context|WithoutTimeout)?: +(\w+)", definition, re.M)
        return home.functions.get(found[1]) if found else None

    create = step("Create")
    return Resource(name, block, create, step("Read"), step("Update")) if create else None
