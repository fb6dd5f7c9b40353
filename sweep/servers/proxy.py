"""What stands between a provider and its server, whatever their protocol, and loses the answers."""

import socketserver
import threading
import time
from collections.abc import Callable, Mapping
from typing import TypeVar

from sweeper.faults import QUIET_SECONDS, Delivery, Loss

SETTLING_SECONDS = 3
"""The time that providers get to make their next calls."""

Answer = TypeVar("Answer")


class Outage:
    """One fault, on the first write of each victim."""

    def __init__(self, loss: Loss, marks: Mapping[str, list[str]]) -> None:
        self._loss = loss
        self.spared = set(marks)
        self.confused: set[str] = set()
        """The victims whose marks were together in one write."""
        self.cut_off = threading.Event()
        """From now on no call reaches the server."""
        self.over = threading.Event()
        self._marks = marks
        self._lock = threading.Lock()
        self._under_way = 0
        self._last_call = time.monotonic()

    def carry(self, write: str, send: Callable[[], Answer], hang_up: Callable[[], None]) -> Answer | None:
        if self.cut_off.is_set():
            self._last_call = time.monotonic()
            return self._hold(hang_up)
        with self._lock:
            self._last_call = time.monotonic()
            named = {address for address, marks in self._marks.items() if any(mark in write for mark in marks)}
            if len(named) > 1:
                self.confused |= named
            victim = named & self.spared
            if victim:
                self.spared -= victim
                self._under_way += 1
        if not victim:
            return send()
        try:
            answer = send() if self._loss.takes_effect else None
        finally:
            with self._lock:
                self._under_way -= 1
        if self._loss.is_of_next_call:
            # Once all victims have written, they get their answers together, and those are the last.
            self.cut_off.wait()
            return answer
        return self._hold(hang_up) if self._loss.delivery is Delivery.HOLD else None

    def is_time_to_kill(self) -> bool:
        """To be polled while the engine runs."""
        quiet = time.monotonic() - self._last_call
        if self.cut_off.is_set():
            return quiet > SETTLING_SECONDS
        is_stuck = quiet > QUIET_SECONDS and len(self.spared) < len(self._marks)
        with self._lock:
            if self._loss.delivery is Delivery.DROP or self._under_way or (self.spared and not is_stuck):
                return False
        self._last_call = time.monotonic()
        self.cut_off.set()
        return not self._loss.is_of_next_call

    def end(self) -> None:
        self.cut_off.set()
        self.over.set()

    def _hold(self, hang_up: Callable[[], None]) -> Answer | None:
        # An open transaction would keep its locks, and other victims from their writes.
        hang_up()
        self.over.wait()
        return None


class Gate:
    """Every call passes it."""

    def __init__(self) -> None:
        self.outage: Outage | None = None

    def carry(self, write: str, send: Callable[[], Answer], hang_up: Callable[[], None]) -> Answer | None:
        """`write` is the text of what the call makes lasting, if anything. With no answer, close the connection."""
        outage = self.outage
        return outage.carry(write, send, hang_up) if outage else send()


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, handler: Callable[..., socketserver.BaseRequestHandler]) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()
