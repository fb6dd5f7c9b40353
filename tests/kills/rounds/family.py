"""The processes that this one started, however far down. Linux only."""

import ctypes
import os
import signal
from contextlib import suppress
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Keep what a killed engine leaves behind among our descendants, where it can be found and ended."""
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "cannot adopt orphaned processes")


def living() -> list[int]:
    """Our descendants that have not ended, parents first."""
    children: dict[int, list[int]] = {}
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(FileNotFoundError, ProcessLookupError):
            status, parent, *_ = file.read_bytes().rpartition(b")")[2].split()
            if status != b"Z":
                children.setdefault(int(parent), []).append(int(file.parent.name))
    found = [os.getpid()]
    for process in found:
        found += children.get(process, [])
    return found[1:]


def kill_all() -> None:
    """As a power cut would: all are frozen before any dies, so that none can react to another's death."""
    frozen: list[int] = []
    while running := [process for process in living() if process not in frozen]:
        _send(signal.SIGSTOP, running[::-1])
        frozen += running
    # Children first: the kernel wakes a stopped process group that its parent's death leaves orphaned.
    _send(signal.SIGKILL, frozen[::-1])


def reap() -> None:
    """Wait for every child. All must have been killed."""
    with suppress(ChildProcessError):
        while True:
            os.wait()


def _send(number: signal.Signals, processes: list[int]) -> None:
    for process in processes:
        with suppress(ProcessLookupError):
            os.kill(process, number)
