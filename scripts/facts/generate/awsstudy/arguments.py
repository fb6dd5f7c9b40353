"""Writes configurations in which every argument has a marker of its own."""

import difflib
import json
import re
from typing import Any

from .catalog import plain
from .markers import Markers, markers_in
from .plugin import Problem
from .schema import Block

# Arguments that the provider acts on by itself, or that say how to call and not what to make.
NEVER = re.compile(r"^(id|region|tags_all|timeouts|filename|source|endpoint)$|_prefix$|_wo(_version)?$|timeout$")
NAMES = re.compile(r"^(name|identifier|bucket|key_name|creation_token|statement_id|target_id|cluster_identifier)$")


class Arguments:
    """The least that a type needs, with its name if it takes one; or with `everything`, all that goes together."""

    def __init__(self, schema: Block, markers: Markers, everything: bool) -> None:
        self.schema, self.markers = schema, markers
        self.values = self.block(schema, 0)
        self.needed = {name for name, value in self.values.items() if value}
        for name, attribute in schema.attributes.items():
            named = NAMES.match(name) or f"{name}_prefix" in schema.attributes
            wanted = named or (everything and not NEVER.search(name) and not attribute.deprecated)
            if attribute.optional and wanted:
                self.add(self.values, schema, name)
        for name in schema.blocks if everything else ():
            if not NEVER.search(name):
                self.add(self.values, schema, name)

    def block(self, schema: Block, depth: int) -> dict[str, Any]:
        values = schema.filled({})
        required = [name for name, it in schema.attributes.items() if it.required]
        required += [name for name, it in schema.blocks.items() if it.required]
        if depth and not required:
            # The provider takes an empty block for null, and often crashes on it.
            optional = [name for name, it in schema.attributes.items() if it.optional]
            optional.sort(key=lambda name: schema.attributes[name].type not in ("string", "number"))
            required = (optional or list(schema.blocks))[: depth < 6]
        for name in required:
            self.add(values, schema, name, depth)
        return values

    def add(self, values: dict[str, Any], schema: Block, name: str, depth: int = 0) -> None:
        if values[name]:
            return
        if name in schema.attributes:
            values[name] = self.value(name, schema.attributes[name].type)
        else:
            inner = self.block(schema.blocks[name].block, depth + 1)
            values[name] = inner if schema.blocks[name].single else [inner]

    def value(self, name: str, kind: Any) -> Any:
        match kind:
            case "string":
                return self.text(name)
            case "number":
                return self.markers.number()
            case "bool":
                return True
            case ["list" | "set", item]:
                return [self.value(name.removesuffix("s"), item)]
            case ["map", item]:
                return {"key": self.value("", item)}
            case ["object", fields]:
                return {key: self.value(key, item) for key, item in fields.items()}
        return None

    def text(self, name: str) -> str:
        if name.endswith("arn"):
            return self.markers.arn()
        if re.search(r"cidr(_block|_ipv4)?$", name):
            return self.markers.cidr()
        if re.search(r"(^|_)(policy|document|json|definitions?|event_pattern|body)$", name):
            return self.document(name)
        return self.markers.text()

    def document(self, name: str) -> str:
        if name.endswith("definitions"):
            return json.dumps([{"name": self.markers.text()}])
        return json.dumps({"Id": self.markers.text(), "Statement": [], "Version": "2012-10-17"})

    def mend(self, problems: list[Problem], choices: bool) -> bool:
        """Meets the provider's complaints, and says whether anything changed.

        A value outside a fixed set of choices keeps its marker unless `choices` is true, since few creates mind.
        """
        before = json.dumps(self.values)
        for problem in problems:
            text = problem.text
            if re.search(r"conflicts with|only one of|cannot be specified when|attributes specified when one", text):
                self.separate(problem)
            elif group := re.search(r"(?:one|all) of `([^`]+)` must be|(?:one \(and only one\) of|configured:|"
                                    r"attribute out of) \[([^\]]+)\]", text):  # fmt: skip
                self.supply((group[1] or group[2]).split(","), problem, every="all of" in text)
            elif re.search(r"must have a configuration value|must contain at least|is required", text):
                self.change(problem.path, None)
            elif re.search(r"invalid ARN|as an ARN|valid ARN", text):
                self.change(problem.path, self.markers.arn())
            elif "JSON" in text:
                self.change(problem.path, self.document(""))
            elif "CIDR" in text:
                self.change(problem.path, self.markers.cidr())
            elif "RFC3339" in text:
                self.change(problem.path, "2030-01-01T00:00:00Z")
            elif re.search(r"(?i)\bduration\b", text):
                self.change(problem.path, "1h")
            elif choices and (choice := re.search(r'(?:one of:?|Valid [Vv]alues(?: are)?:) \["?([^\]" ]+)', text)):
                self.change(problem.path, choice[1])
        return json.dumps(self.values) != before

    def complete(self, errors: list[str]) -> bool:
        """Adds the arguments that a failed create asks for, in its own words or the SDK's."""
        before = json.dumps(self.values)
        for error in errors:
            for field in re.findall(r"missing required field, \w+\.(\S+)", error):
                self.add_alike([plain(step) for step in re.findall(r"[A-Z]\w*", field)])
            if re.search(r"required|must (all )?be (at least|set|specified|provided|defined)", error):
                asked = re.findall(r"[a-z][a-z0-9_]+", error)
                asked += [
                    name for stem in re.findall(r"(\w+)\*", error) for name in self.values if name.startswith(stem)
                ]
                missing = [name for name in asked if self.schema.takes(name) or name in self.schema.blocks]
                for name in [name for name in missing if not self.values[name] and not NEVER.search(name)][:1]:
                    self.add(self.values, self.schema, name)
        self.needed |= {name for name, value in self.values.items() if value and f'"{name}": null' in before}
        return json.dumps(self.values) != before

    def add_alike(self, fields: list[str]) -> None:
        """Adds the arguments along a path of the API's field names, as far as their names resemble those."""
        path, schema = [], self.schema
        for field in fields:
            names = [name for name in schema.attributes if schema.takes(name)] + list(schema.blocks)
            for name in difflib.get_close_matches(field, names, 1, 0.7):
                path.append(name)
                schema = schema.blocks[name].block if name in schema.blocks else schema
        self.change(path, None)

    def hurry(self) -> None:
        """Ends the create's waits early, some of which start with a long sleep."""
        timeouts = self.schema.blocks.get("timeouts")
        if timeouts and timeouts.single and timeouts.block.takes("create"):
            self.values["timeouts"] = timeouts.block.filled({"create": "4s"})

    def separate(self, problem: Problem) -> None:
        """Keeps one of the arguments that exclude each other: a needed one, or else the first."""
        named = {*re.findall(r"[a-z][a-z0-9_]+", problem.text.partition(": ")[2]), *problem.path[:1]}
        rivals = [name for name in sorted(named) if self.values.get(name)]
        rivals.sort(key=lambda name: (name not in self.needed, not NAMES.match(name)))
        for name in rivals[1:]:
            if name not in self.needed:
                self.values[name] = self.schema.filled({})[name]

    def supply(self, paths: list[str], problem: Problem, every: bool) -> None:
        steps = [re.findall(r"[a-z]\w*", path) for path in paths]
        if not every:
            steps = [min(steps, key=lambda path: (bool(NEVER.search(path[-1])), "ipv6" in path[-1]))]
        for path in steps:
            self.change(path if path[0] in self.values else problem.path[:-1] + path[-1:], None)

    def change(self, path: list[str], text: str | None) -> None:
        """Puts `text` in place of a marker, or with no text makes sure that something is at the path."""
        values, schema = self.values, self.schema
        for depth, name in enumerate(path):
            if name not in values:
                return
            if text is None:
                self.add(values, schema, name, depth)
            if name in schema.blocks and values[name]:
                values = values[name] if schema.blocks[name].single else values[name][0]
                schema = schema.blocks[name].block
            elif text and markers_in(values[name]) and len(str(values[name])) < 16:
                if schema.attributes[name].type == "string":
                    values[name] = text
                elif schema.attributes[name].type in (["list", "string"], ["set", "string"]):
                    values[name] = [text]
