"""The faults that a scenario can ask for. Their fields are the keys of [[step.faults]]."""

import math
from dataclasses import dataclass, field
from time import monotonic

from ..scenario import Table
from .query import Reply, Request


class Fault:
    """Hooks around one request. By default they change nothing."""

    def delay(self, request: Request, side: str) -> float:
        """Seconds for which to hold the "request" or the "response"."""
        return 0

    def intercept(self, request: Request) -> Reply | None:
        """A reply to give without asking the cloud."""
        return None

    def observe(self, write: Request, reply: Reply) -> None:
        """Learn of a write that succeeded."""

    def distort(self, read: Request, reply: Reply) -> Reply | None:
        """A reply to give instead of the cloud's."""
        return None


@dataclass
class _Window:
    """Runs from the first request that it affects, so that a slow machine cannot miss it."""

    seconds: float
    _start: float | None = None

    def is_open(self) -> bool:
        self._start = self._start or monotonic()
        return monotonic() < self._start + self.seconds


@dataclass
class _Hidden:
    item: str
    scope: str | None
    fresh: int
    window: _Window


@dataclass
class Lag(Fault):
    """For `seconds` after the write `after`, the action `read` does not see the item written."""

    after: str
    read: str
    seconds: float
    param: str = ""  # the item is this parameter of the write...
    result: str = ""  # ...or this tag of its reply
    drop: str = ""  # remove the PARENT/CHILD element that holds the item...
    code: str = ""  # ...or answer a read that names the item with this error
    scope: str = ""  # only reads that agree with the write on this parameter
    fresh: int = 0  # reads that still see the item before the lag sets in
    times: float = math.inf  # how many writes lag
    _hidden: list[_Hidden] = field(default_factory=list, init=False)

    def observe(self, write: Request, reply: Reply) -> None:
        if write.action != self.after or len(self._hidden) >= self.times:
            return
        if item := reply.find(self.result) if self.result else write.params.get(self.param):
            self._hidden.append(_Hidden(item, write.params.get(self.scope), self.fresh, _Window(self.seconds)))

    def distort(self, read: Request, reply: Reply) -> Reply | None:
        if read.action != self.read:
            return None
        distorted = None
        for hidden in self._hidden:
            if read.params.get(self.scope) != hidden.scope:
                continue
            if stale := self._hide(hidden.item, read, distorted or reply):
                if hidden.fresh:
                    hidden.fresh -= 1
                elif hidden.window.is_open():
                    distorted = stale
        return distorted

    def _hide(self, item: str, read: Request, reply: Reply) -> Reply | None:
        if self.code:
            return read.error(self.code, f"The ID '{item}' does not exist") if item in read.params.values() else None
        return reply.without(self.drop, item)


@dataclass
class Refuse(Fault):
    """The write `action` gets an error and never reaches the cloud: always, or for `seconds` after `after`."""

    action: str
    code: str
    message: str  # {Name} stands for that parameter of the request
    after: str = ""
    seconds: float = math.inf
    _window: _Window | None = field(default=None, init=False)

    def observe(self, write: Request, reply: Reply) -> None:
        if write.action == self.after:
            self._window = _Window(self.seconds)

    def intercept(self, request: Request) -> Reply | None:
        if request.action == self.action and (not self.after or (self._window and self._window.is_open())):
            return request.error(self.code, self.message.format_map(request.params))
        return None


@dataclass
class Hold(Fault):
    """The write `action` is slow on its way in (side = "request") or out (side = "response")."""

    action: str
    side: str
    seconds: float

    def delay(self, request: Request, side: str) -> float:
        return self.seconds if (request.action, side) == (self.action, self.side) else 0


KINDS: dict[str, type[Fault]] = {"lag": Lag, "refuse": Refuse, "hold": Hold}


def build(table: Table) -> Fault:
    options = dict(table)
    return KINDS[options.pop("kind")](**options)
