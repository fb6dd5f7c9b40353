"""What the sweep needs of a real server, and the running of its programs."""

import os
import socket
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ClassVar

from sweeper.workspace import RigError

from lab.processes import kill_tree
from lab.waiting import wait_until

from .corpus import Probe
from .proxy import Gate, Proxy

Held = dict[str, str]
"""The objects that a server holds for one block: by the server's own identity of each, what it tells of it."""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Server(ABC):
    """It is empty when it has started, and lasts until it is closed."""

    provider: ClassVar[str]
    """The name of its provider, and of its folder in the corpus."""
    package: ClassVar[str]
    """Its name in lab/servers.py."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.port = free_port()
        self.programs = Path(os.environ["FIRMA_LAB"]) / self.package / "bin"
        self.cleanup = ExitStack()
        self._running: dict[Path, subprocess.Popen[bytes]] = {}

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def proxy(self, gate: Gate) -> Proxy: ...

    @abstractmethod
    def holds(self, probe: Probe) -> Held:
        """Asks the server itself, past the proxy."""

    def close(self) -> None:
        self.cleanup.close()

    def spawn(self, program: str, arguments: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
        log = self.folder / f"{program}.log"
        with log.open("wb") as sink:
            line = [str(self.programs / program), *arguments]
            options.setdefault("cwd", self.folder)
            process = subprocess.Popen(line, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink, **options)
        self._running[log] = process
        self.cleanup.callback(kill_tree, process)
        return process

    def wait_until_ready(self, is_ready: Callable[[], object]) -> None:
        def has_started() -> bool:
            for log, process in self._running.items():
                if process.poll() is not None:
                    raise RigError(f"{log.stem} has ended:\n{log.read_text()[-2000:]}")
            try:
                return bool(is_ready())
            except OSError:
                return False

        wait_until(has_started, f"the start of {self.provider}")
