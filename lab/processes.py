"""Finding and killing the processes that this one started, however far down. Needs Linux."""

import ctypes
import os
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from .waiting import wait_until

PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Keep what a killed engine leaves behind among our descendants, where it can be found and ended."""
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "cannot adopt orphaned processes")


def descendants(root: int) -> list[int]:
    """Those that have not ended, parents first."""
    children: dict[int, list[int]] = {}
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            status, parent, *_ = file.read_bytes().rpartition(b")")[2].split()
            if status != b"Z":
                children.setdefault(int(parent), []).append(int(file.parent.name))
    found = [root]
    for process in found:
        found += children.get(process, [])
    return found[1:]


def kill_tree(root: subprocess.Popen[Any]) -> None:
    """Kill a child that still runs, with its descendants, and wait until they have let go of their locks."""
    if root.poll() is None:
        killed = _kill_at_once(lambda: [root.pid, *descendants(root.pid)])
        root.wait()
        wait_until(lambda: not any(map(_has_files, killed)), "the end of the killed processes")


def kill_descendants() -> None:
    _kill_at_once(lambda: descendants(os.getpid()))


def reap() -> None:
    """Wait for every child. All must have been killed."""
    with suppress(ChildProcessError):
        while True:
            os.wait()


def _kill_at_once(find: Callable[[], list[int]]) -> list[int]:
    """As a power cut would: all are frozen before any dies, so that none can react to another's death."""
    frozen: list[int] = []
    while running := [process for process in find() if process not in frozen]:
        _send(signal.SIGSTOP, running[::-1])
        frozen += running
    # Children first: the kernel wakes a stopped process group that its parent's death leaves orphaned.
    _send(signal.SIGKILL, frozen[::-1])
    return frozen


def _send(number: signal.Signals, processes: list[int]) -> None:
    for process in processes:
        with suppress(ProcessLookupError):
            os.kill(process, number)


def _has_files(process: int) -> bool:
    with suppress(OSError):
        return any(Path(f"/proc/{process}/task").glob("*/fd/*"))
    return False
