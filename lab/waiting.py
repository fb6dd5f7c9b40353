"""Waiting for what must happen."""

import time
from collections.abc import Callable

PATIENCE = 300
"""In seconds. It only keeps a failing test from hanging."""


def wait_until(condition: Callable[[], object], what: str | Callable[[], str], patience: float = PATIENCE) -> None:
    """`what` names the thing awaited, or describes how matters stand when time is up."""
    deadline = time.monotonic() + patience
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting: {what() if callable(what) else what}")
        time.sleep(0.02)
