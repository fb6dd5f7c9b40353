"""Makes up the answers of a cloud that holds one object: the one that the first write made."""

import re
from datetime import UTC, datetime
from typing import Any

from . import catalog
from .catalog import plain
from .markers import ACCOUNT, REGION, Markers
from .requests import Request

DEPTH = 4
FIELDS = 300
OWN = ("id", "arn", "name", "identifier")
# Fields that would make the provider ask for another page, or see a failure.
LEFT_OUT = re.compile(
    r"(?i)(next|continuation|pagination|page).*(token|marker)|^(next)?marker$|^position$|truncated|hasmore|^next"
    r"|^maxitems|^lastevaluated|fail|error|unsuccessful|unprocessed|notfound|^invalid|delet|^tag(s|set|list)$|pending"
)
STATE = re.compile(r"(?i)(status|state|lifecycle|phase)(code)?$")
SETTLED = "active available insync createcomplete created ready succeeded completed inservice running enabled deployed"
SETTLED += " associated attached success successful complete issued operational healthy"
PENDING = "creating pending createinprogress provisioning inprogress pendingvalidation initializing"


class World:
    """The values that one trial has seen and given, by the plain names of their fields."""

    def __init__(self, markers: Markers) -> None:
        self.markers = markers
        self.known: dict[str, str] = {}
        self.nouns: list[str] = []
        self.pending = False
        # How often the object appears in a list.
        self.copies = 1

    def answer(self, request: Request) -> tuple[dict[str, Any], list[tuple[list[str], str]]]:
        """An answer, and each of its strings and numbers with its path on the wire."""
        if request.name == "sts:GetCallerIdentity":
            return {"Account": ACCOUNT, "Arn": f"arn:aws:iam::{ACCOUNT}:user/probe", "UserId": "probe"}, []
        creates = request.writes and not self.nouns
        if creates:
            self.nouns = catalog.nouns(request.model.name) or [""]
            self.known = {}
        answer = Answer(self, request, creates)
        shape = request.model.output_shape
        body = answer.structure(shape, []) if shape else {}
        if creates:
            self.known = answer.given | answer.asked
        return body, answer.fields

    def aliases(self, name: str) -> list[str]:
        """The names that a field goes by: Id, PoolId and UserPoolId are one for a user pool."""
        for own in OWN:
            if name == own or (name.removesuffix(own) in self.nouns and name.endswith(own)):
                return [name, *(noun + own for noun in self.nouns), own]
        return [name]


class Answer:
    def __init__(self, world: World, request: Request, creates: bool) -> None:
        self.world, self.request, self.creates = world, request, creates
        self.fields: list[tuple[list[str], str]] = []
        self.given: dict[str, str] = {}
        self.asked: dict[str, str] = {}
        for name, value in request.pairs:
            self.asked.setdefault(plain(name), value)
        if creates:
            # An Id deep in the request is that of a part, such as an origin, and not the object's.
            outer = {plain(name) for name in request.model.input_shape.members} if request.model.input_shape else ()
            self.asked = {name: it for name, it in self.asked.items() if name not in ("id", "arn") or name in outer}
        else:
            self.asked = {name.removesuffix("s"): value for name, value in self.asked.items()} | self.asked

    def structure(self, shape: Any, path: list[str]) -> dict[str, Any]:
        members = [(name, it) for name, it in shape.members.items() if not LEFT_OUT.search(name)]
        if shape.is_tagged_union:
            members = members[:1]
        # Plain fields get their values first, so that the outermost of a name stands for the object. An ARN is
        # made of the others.
        members.sort(key=lambda it: (it[1].type_name in ("structure", "list"), plain(it[0]).endswith("arn")))
        values = {}
        for name, member in members:
            if len(self.fields) < FIELDS or len(path) < 2 or name in shape.required_members:
                value = self.value(member, name, [*path, member.serialization.get("name", name)])
                if value is not None:
                    values[name] = value
        return values

    def value(self, shape: Any, name: str, path: list[str]) -> Any:
        match shape.type_name:
            case "structure":
                return None if len(path) > DEPTH or shape.is_document_type else self.structure(shape, path)
            case "list":
                item = self.value(shape.member, re.sub(r"(s|List)$", "", name), path)
                return None if item is None else [item] * (self.world.copies if len(path) < 3 else 1)
            case "string":
                text = self.text(shape, name, path)
                self.given.setdefault(plain(name), text)
                self.fields.append((path, text))
                return text
            case "integer" | "long":
                echo = self.recalled(plain(name))
                number = int(echo) if echo and echo.isdigit() else self.world.markers.number()
                self.given.setdefault(plain(name), str(number))
                self.fields.append((path, str(number)))
                return number
            case "boolean":
                return self.recalled(plain(name)) != "false"
            case "timestamp":
                return datetime(2020, 1, 1, tzinfo=UTC)
            case "float" | "double":
                return 1.0
        return None

    def recalled(self, name: str) -> str | None:
        # The id that a create is given is its parent's, unless the answer calls it the same.
        names = [name] if self.creates and not name.endswith("name") else self.world.aliases(name)
        return next((known[it] for known in (self.asked, self.world.known) for it in names if it in known), None)

    def text(self, shape: Any, name: str, path: list[str]) -> str:
        if STATE.search(name) or (shape.enum and len(path) > 1 and STATE.search(path[-2])):
            return self.state(shape)
        if echo := self.recalled(plain(name)):
            return echo
        if shape.enum:
            return str(shape.enum[0])
        if plain(name).endswith("arn"):
            return self.arn(plain(name))
        if re.search(r"(?i)(policy|document|json|policytext)$", name):
            return "{}"
        return self.world.markers.text()

    def state(self, shape: Any) -> str:
        wanted = (PENDING if self.world.pending else SETTLED).split()
        if not shape.enum:
            lower = self.request.protocol in ("query", "ec2")
            return wanted[0].upper() if not lower else wanted[0 if self.world.pending else 1]
        choices = {plain(choice): str(choice) for choice in shape.enum}
        return next((choices[word] for word in wanted if word in choices), str(shape.enum[0]))

    def arn(self, name: str) -> str:
        world = self.world
        own = "arn" in world.aliases(name)
        form = catalog.arn_form(self.request.model.service_model, world.nouns if own else [name.removesuffix("arn")])
        if not form:
            return world.markers.arn()
        values = {"partition": "aws", "region": REGION, "account": ACCOUNT} | self.given | self.asked | world.known
        values |= {"region": REGION, "account": ACCOUNT}

        def part(slot: re.Match[str]) -> str:
            key = plain(slot[1]).removesuffix("withpath")
            names = world.aliases(key)
            if slot.end() == len(form) and key.endswith("name"):
                names = [*names, *world.aliases("name")]
            return next((values[it] for it in names if it in values), None) or world.markers.text()

        return re.sub(r"\$\{([^}]+)\}", part, form)
