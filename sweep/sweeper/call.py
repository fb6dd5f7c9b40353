"""A call to the cloud, and what its form alone tells. Nothing here knows a single API."""

import re
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote_plus

NUMBER_HEADER = "x-sweep-call"
"""In each answer, the number of its call in the ledger."""
READING_VERB = re.compile(
    r"(?i)(admin|batch)?(check|describe|get|head|list|lookup|query|scan|search|sharedkeys|token|validate)"
)
SIGNED_SERVICE = re.compile(r"Credential=[^/]*/[^/]*/[^/]*/([^/]*)/")
NAMESPACE = re.compile(r"^/subscriptions/.*/providers/([^/?]*)")
NAMED_ACTION = re.compile(r"(?:^|[?&])Action=(\w+)|/operation/(\w+)$")
GENERATED = re.compile(r"[0-9a-fA-F]{8}|^(?=.*\d)[a-zA-Z0-9]{6,}$")
"""A word that looks like an id or a token, and so differs from run to run."""
WORD = re.compile(r"[A-Za-z0-9][\w.-]*", re.ASCII)


def words(text: str) -> frozenset[str]:
    return frozenset(WORD.findall(text))


@dataclass(frozen=True)
class Answer:
    status: int
    headers: list[tuple[str, str]]
    body: bytes

    @property
    def accepted(self) -> bool:
        return self.status < 300

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")


@dataclass(frozen=True)
class Call:
    method: str
    target: str
    """The path and the query."""
    headers: dict[str, str]
    """By lower-case name."""
    body: bytes

    @cached_property
    def path(self) -> str:
        """In lower case, since Azure's clients vary it."""
        return self.target.partition("?")[0].lower()

    @cached_property
    def service(self) -> str:
        named = SIGNED_SERVICE.search(self.headers.get("authorization", "")) or NAMESPACE.search(self.target)
        return named[1] if named else ""

    @cached_property
    def action(self) -> str:
        """The name of the operation, or the method where the protocol sends no name."""
        if target := self.headers.get("x-amz-target"):
            return target.rpartition(".")[2]
        named = NAMED_ACTION.search(self.target) or NAMED_ACTION.search(self.body.decode(errors="replace"))
        return (named[1] or named[2]) if named else self.method

    @cached_property
    def operation(self) -> str:
        """The action, or the method and the end of the target where the protocol sends no name."""
        end = re.split("[/?:]", unquote_plus(self.target).partition("?api-version=")[0])[-1]
        return f"{self.method} {end}" if self.action == self.method else self.action

    @cached_property
    def is_read(self) -> bool:
        if self.action == "POST":
            return bool(READING_VERB.match(self.path.rpartition("/")[2]))
        return bool(READING_VERB.match(self.action))

    @cached_property
    def text(self) -> str:
        return unquote_plus(f"{self.target} {self.body.decode(errors='replace')}")


@dataclass(frozen=True)
class Exchange:
    """A call, with the answer that the cloud gave or held back."""

    number: int
    call: Call
    answer: Answer
    time: float
    """In seconds since the epoch."""
