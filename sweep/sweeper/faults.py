"""The ways in which the cloud misbehaves. The front makes one call at a time."""

import re
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from enum import Enum, auto

from .call import Answer, Call
from .world import World

SNAPSHOT_INTERVAL = 1.0
"""Writes within this many seconds share a snapshot, which bounds how many there are."""
REQUEST_ID = re.compile(rb"(?i)requestid\W+[\w-]+")

QUIET_SECONDS = 20
"""A provider can queue one write behind another, so a cut does not wait for the last for ever."""
UNANSWERED = Answer(504, [], b"")
"""In the ledger, a call that never reached the cloud."""

Opener = Callable[[Call], str | None]
"""Tells whose create, update or delete begins with a call."""


class Delivery(Enum):
    SEND = auto()
    HOLD = auto()
    DROP = auto()


@dataclass(frozen=True)
class Outcome:
    answer: Answer
    delivery: Delivery = Delivery.SEND
    release: threading.Event | None = None
    """The answer waits for this."""


@dataclass(frozen=True)
class Loss:
    """How the answer to a write is lost."""

    delivery: Delivery
    takes_effect: bool
    is_of_next_call: bool = False
    """The write itself is answered."""


class Calm:
    """No fault."""

    def __init__(self, live: World) -> None:
        self.live = live

    def handle(self, call: Call, arrived: float) -> Outcome:
        return Outcome(self.live.ask(call))

    def close(self) -> None:
        pass


@dataclass
class Snapshot:
    world: World
    taken: float
    expires: float


class Stale(Calm):
    """Reads see the cloud as it was `lag` seconds before they arrived."""

    def __init__(self, live: World, lag: float) -> None:
        super().__init__(live)
        self._lag = lag
        self._snapshots: deque[Snapshot] = deque()

    def handle(self, call: Call, arrived: float) -> Outcome:
        while self._snapshots and self._snapshots[0].expires < arrived:
            self._snapshots.popleft().world.close()
        past = self._snapshots[0].world if self._snapshots else None
        return Outcome(self.read(call, past) if call.is_read else self._write(call))

    def read(self, call: Call, past: World | None) -> Answer:
        return (past or self.live).ask(call)

    def _write(self, call: Call) -> Answer:
        now = time.monotonic()
        if not self._snapshots or now - self._snapshots[-1].taken > SNAPSHOT_INTERVAL:
            self._snapshots.append(Snapshot(self.live.copy(), now, now))
        answer = self.live.ask(call)
        self._snapshots[-1].expires = time.monotonic() + self._lag
        return answer

    def close(self) -> None:
        while self._snapshots:
            self._snapshots.pop().world.close()


class Flicker(Stale):
    """The first read that can show a change shows it. When it is repeated, it is stale."""

    def __init__(self, live: World, lag: float) -> None:
        super().__init__(live, lag)
        self._shown: dict[tuple[str, str, str], bytes] = {}

    def read(self, call: Call, past: World | None) -> Answer:
        fresh = self.live.ask(call)
        question, content = (call.service, call.action, call.text), REQUEST_ID.sub(b"", fresh.body)
        is_repeated = self._shown.get(question) == content
        self._shown[question] = content
        return past.ask(call) if past and is_repeated else fresh


class Unseen(Calm):
    """A write that rests on a new object is refused for `lag` seconds from its first try."""

    def __init__(self, live: World, lag: float, opener: Opener) -> None:
        super().__init__(live)
        self._lag = lag
        self._opener = opener
        self._past = live.copy()
        self._first_tries: dict[tuple[str, str, str | None], float] = {}

    def handle(self, call: Call, arrived: float) -> Outcome:
        if not call.is_read:
            first_try = self._first_tries.setdefault((call.service, call.action, self._opener(call)), arrived)
            if arrived - first_try < self._lag:
                with closing(self._past.copy()) as trial:
                    answer = trial.ask(call)
                if 400 <= answer.status < 500:
                    return Outcome(answer)
        return super().handle(call, arrived)

    def close(self) -> None:
        self._past.close()


class Unanswered(Calm):
    """The first write of each victim gets no answer."""

    def __init__(self, live: World, opener: Opener, victims: frozenset[str], loss: Loss) -> None:
        super().__init__(live)
        self._opener = opener
        self._loss = loss
        self._victims = victims
        self.spared = set(victims)

    def handle(self, call: Call, arrived: float) -> Outcome:
        address = self._opener(call)
        if address not in self.spared:
            return super().handle(call, arrived)
        self.spared.remove(address)
        return self.strike(call)

    def strike(self, call: Call) -> Outcome:
        return Outcome(self.live.ask(call) if self._loss.takes_effect else UNANSWERED, self._loss.delivery)

    def is_time_to_kill(self, last_call: float) -> bool:
        is_quiet = time.monotonic() - last_call > QUIET_SECONDS
        is_complete = not self.spared or (is_quiet and self.spared != self._victims)
        return self._loss.delivery is Delivery.HOLD and is_complete


class HeldAfter(Unanswered):
    """The first write of each victim is made and answered, and the next call never reaches the cloud.

    The answers leave together, once all the writes are made. Every call after that is a victim's next, so nothing
    needs to tell what a read is about.
    """

    def __init__(self, live: World, opener: Opener, victims: frozenset[str], loss: Loss) -> None:
        super().__init__(live, opener, victims, loss)
        self._release = threading.Event()
        self._released_at = 0.0
        self._held = 0

    def handle(self, call: Call, arrived: float) -> Outcome:
        if not self._release.is_set():
            return super().handle(call, arrived)
        self._held += 1
        return Outcome(UNANSWERED, Delivery.HOLD)

    def strike(self, call: Call) -> Outcome:
        return Outcome(self.live.ask(call), release=self._release)

    def is_time_to_kill(self, last_call: float) -> bool:
        if self._release.is_set():
            is_quiet = time.monotonic() - max(last_call, self._released_at) > QUIET_SECONDS
            return is_quiet or self._held >= len(self._victims - self.spared)
        if super().is_time_to_kill(last_call):
            self._released_at = time.monotonic()
            self._release.set()
        return False

    def close(self) -> None:
        self._release.set()
