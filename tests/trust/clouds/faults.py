"""Faults of a front that stands before moto."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from stage.folder import Folder
from stage.front import Answer, Front, Request
from stage.lab import PATIENCE

from .project import APPLY


def action_of(request: Request) -> str:
    """The name of the operation, or the method where the protocol has no name."""
    return request.form.get("Action") or (request.headers["X-Amz-Target"] or request.method).rpartition(".")[2]


@contextmanager
def faulty(front: Front, fault: Callable[[Request], Answer | None]) -> Iterator[None]:
    front.reset()
    front.fault = fault
    try:
        yield
    finally:
        front.fault = lambda _: None


def apply_until_killed(folder: Folder, front: Front, action: str, *, reaches_cloud: bool) -> None:
    """The whole process tree dies while it waits for the answer to this action."""
    held, killed = threading.Event(), threading.Event()

    def hold(request: Request) -> Answer | None:
        if action_of(request) != action:
            return None
        if reaches_cloud:
            front.serve(request)
        held.set()
        killed.wait(PATIENCE)
        return Answer(0)

    with faulty(front, hold), folder.start(APPLY) as run:
        run.watch(until=held.is_set)
        assert held.is_set(), run.output()
        run.kill()
        killed.set()
